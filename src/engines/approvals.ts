import { randomBytes } from "node:crypto";
import type { Approval } from "../protocol/lane-methods.ts";
import { fitsFrame } from "../protocol/peer.ts";
import { LONGEST_TIMER_MS } from "../system/calendar.ts";
import { excerpt } from "../system/text.ts";
import type { Link } from "./link.ts";

/** The approvals travel with the rest of a lane's activity. */
const REST_OF_ACTIVITY_BYTES = 65_536;

/**
 * The tool calls that wait for a person. They live in the process that would run them, so each survives any number of
 * supervisors and is void the moment that its call is.
 */
export class Approvals {
  readonly #link: Link<unknown>;
  readonly #timeoutSeconds: number;
  readonly #changed: (waiting: Approval[]) => void;
  readonly #open = new Map<string, { approval: Approval; settle(denial: string | undefined): void }>();

  constructor(link: Link<unknown>, timeoutSeconds: number, changed: (waiting: Approval[]) => void) {
    this.#link = link;
    this.#timeoutSeconds = timeoutSeconds;
    this.#changed = changed;
  }

  get waiting(): Approval[] {
    return Array.from(this.#open.values(), ({ approval }) => approval);
  }

  /** Resolves to nothing if the call may run, and otherwise to what the model is told. */
  async ask(call: Omit<Approval, "id">, signal: AbortSignal | undefined): Promise<string | undefined> {
    const approval = { id: randomBytes(5).toString("hex"), ...call };
    const described = `${approval.id} ${call.tool}: ${excerpt(call.summary, 200)}`;
    const why = call.unconfined
      ? `It needs approval since it can't be sandboxed: ${call.unconfined}`
      : "permissionMode `default` asks for approval; `acceptEdits` would not.";
    const denial =
      (this.#link.chat?.unattended && "there is nobody to ask") ||
      (!fitsFrame([this.waiting, approval, " ".repeat(REST_OF_ACTIVITY_BYTES)]) && "it is too long to be shown") ||
      (await this.#wait(approval, described, signal));
    if (denial === undefined) {
      void this.#link.note("approval", `approved ${described}`);
      return undefined;
    }
    void this.#link.note("refused", `Not approved, since ${denial}: ${described}`);
    return `Refused this call of ${call.tool}: ${denial}. ${why}`;
  }

  /** False if no such call waits. */
  decide(id: string, approved: boolean): boolean {
    const open = this.#open.get(id);
    open?.settle(approved ? undefined : "the person denied it");
    return open !== undefined;
  }

  #wait(approval: Approval, described: string, signal: AbortSignal | undefined): Promise<string | undefined> {
    return new Promise((resolve) => {
      if (signal?.aborted) return resolve("the turn was interrupted");
      const interrupted = () => settle("the turn was interrupted");
      const expired = () => settle(`nobody answered within the approvalTimeout of ${this.#timeoutSeconds} s`);
      const timeoutMs = this.#timeoutSeconds * 1000;
      const timer = timeoutMs > LONGEST_TIMER_MS ? undefined : setTimeout(expired, timeoutMs);
      const settle = (denial: string | undefined) => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", interrupted);
        this.#open.delete(approval.id);
        this.#changed(this.waiting);
        resolve(denial);
      };
      signal?.addEventListener("abort", interrupted);
      this.#open.set(approval.id, { approval, settle });
      void this.#link.note("approval", `asked ${described}`);
      this.#changed(this.waiting);
    });
  }
}
