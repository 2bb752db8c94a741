import { randomUUID } from "node:crypto";
import type { Activity } from "../protocol/lane-methods.ts";
import { nextMidnight } from "../system/calendar.ts";
import type { Link } from "./link.ts";
import type { Waiting } from "./waiting.ts";

/** A timer stands still while the machine sleeps, so the wait for a new day is taken in pieces. */
const RECHECK_MS = 60_000;
export const TOKENS_PER_PRICE = 1_000_000;

export interface Usage {
  model: string;
  /** Cached tokens included. */
  input: number;
  output: number;
  /** In dollars, or null if the model has no known price. */
  cost: number | null;
}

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
      const spent = await this.#link.request("lane.permit", { paidByKey: false }, signal).catch(() => null);
      if (typeof spent !== "string") break;
      if (this.#host.impatient) return spent;
      paused = true;
      this.#host.show({ overBudget: spent });
      await pause(Math.min(nextMidnight(new Date()) - Date.now(), RECHECK_MS));
    }
    if (paused) this.#host.show({ overBudget: null });
    return undefined;
  }

  record(usage: Usage | undefined): void {
    if (!usage) return;
    this.#mark.seq++;
    void this.#link.request("lane.usage", { ...this.#mark, onPlan: false, ...usage });
  }
}
