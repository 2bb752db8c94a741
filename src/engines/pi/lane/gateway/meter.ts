import { randomUUID } from "node:crypto";
import type { AssistantMessage, Message } from "@earendil-works/pi-ai";
import { estimateContextTokens, estimateMessageTokens } from "@earendil-works/pi-ai/utils/estimate";
import type { Activity } from "../../../../protocol/lane-methods.ts";
import { nextMidnight } from "../../../../system/calendar.ts";
import type { Link } from "../../../link.ts";
import { modelName, type Target } from "./models.ts";
import type { Waiting } from "./waiting.ts";

/** A timer stands still while the machine sleeps, so the wait for a new day is taken in pieces. */
const RECHECK_MS = 60_000;
const TOKENS_PER_PRICE = 1_000_000;

export interface MeterHost {
  /** Whether a daily budget applies. */
  capped(): boolean;
  show(change: Partial<Activity>): void;
  /** Nobody is there to wait out an outage or a spent budget. */
  impatient: boolean;
}

/** Records what each response used, and holds the next model call back while a daily budget is spent. */
export class Meter {
  readonly #link: Link<unknown>;
  readonly #host: MeterHost;
  readonly #waiting: Waiting;
  readonly #mark = { process: randomUUID(), seq: 0 };

  constructor(link: Link<unknown>, host: MeterHost, waiting: Waiting) {
    this.#link = link;
    this.#host = host;
    this.#waiting = waiting;
  }

  /**
   * Waits until a model may be called; an impatient host gets the spent budget instead.
   * The question follows this lane's usage through the outbox, so none is missed.
   */
  async permit(signal: AbortSignal | undefined): Promise<string | undefined> {
    let paused = false;
    while (this.#host.capped() && !signal?.aborted) {
      const pause = this.#waiting.prepare(signal);
      const spent = await this.#link.request("lane.permit", {}, signal).catch(() => null);
      if (typeof spent !== "string") break;
      if (this.#host.impatient) return spent;
      paused = true;
      this.#host.show({ overBudget: spent });
      await pause(Math.min(nextMidnight(new Date()) - Date.now(), RECHECK_MS));
    }
    if (paused) this.#host.show({ overBudget: null });
    return undefined;
  }

  record({ model, priced }: Target, sent: Message[], response: AssistantMessage): void {
    const used = reported(response) ?? estimated(model, sent, response);
    if (!used) return;
    this.#mark.seq++;
    const cost = priced ? used.cost : null;
    void this.#link.request("lane.usage", { ...this.#mark, model: modelName(model), ...used, cost });
  }
}

function reported({ usage }: AssistantMessage) {
  const input = usage.input + usage.cacheRead + usage.cacheWrite;
  return input + usage.output > 0 ? { input, output: usage.output, cost: usage.cost.total } : undefined;
}

/** Some servers report no usage, and a stream that breaks ends before it does. Neither may get around a budget. */
function estimated({ cost }: Target["model"], sent: Message[], response: AssistantMessage) {
  const output = estimateMessageTokens(response);
  if (output === 0) return undefined;
  const input = estimateContextTokens(sent).tokens;
  return { input, output, cost: (input * cost.input + output * cost.output) / TOKENS_PER_PRICE };
}
