import { randomUUID } from "node:crypto";
import type { Budget } from "../manifest/types.ts";
import type { Activity, Briefing, Uncounted } from "../protocol/lane-methods.ts";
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

/** How a model's calls are paid for. */
export interface Billing {
  model: string;
  /** In dollars for `TOKENS_PER_PRICE`. Unset if it is not known. */
  price: { input: number; output: number } | undefined;
  /** A subscription pays, and no key. */
  onPlan: boolean;
}

export const isPaidByKey = ({ price, onPlan }: Billing): boolean => !onPlan && (price?.input || price?.output || 0) > 0;

/** Those of these models that the default maxDailyCost leaves out. */
export const uncountedAmong = (billings: Billing[]): Uncounted[] =>
  billings.flatMap(({ model, price, onPlan }) =>
    onPlan || !price ? { model, why: onPlan ? "plan" : "unpriced" } : [],
  );

export interface MeterHost {
  /** Which daily budgets apply. */
  caps(): Pick<Briefing, "capped" | "keyCapped">;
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
  /** The output that the budgets had room for at the latest `permit`, in tokens. */
  affordable = Infinity;

  constructor(link: Link<unknown>, host: MeterHost, waiting: Waiting) {
    this.#link = link;
    this.#host = host;
    this.#waiting = waiting;
  }

  /**
   * Waits until a model may be called; an `impatient` caller gets the spent budget instead.
   * The question follows this lane's usage through the outbox, so none is missed.
   */
  async permit(
    billing: Billing,
    signal: AbortSignal | undefined,
    impatient = this.#host.impatient,
  ): Promise<string | undefined> {
    const paidByKey = isPaidByKey(billing);
    const isCapped = ({ capped, keyCapped } = this.#host.caps()) => capped || (keyCapped && paidByKey);
    let paused = false;
    let left: Budget | null = null;
    while (isCapped() && !signal?.aborted) {
      const pause = this.#waiting.prepare(signal);
      const answer = await this.#link.request("lane.permit", { paidByKey }, signal).catch(() => null);
      if (typeof answer !== "string") {
        left = answer as Budget | null;
        break;
      }
      if (impatient) return answer;
      paused = true;
      this.#host.show({ overBudget: answer });
      await pause(Math.min(nextMidnight(new Date()) - Date.now(), RECHECK_MS));
    }
    // JSON gives null for no limit.
    const paidFor = ((left?.dollars ?? Infinity) * TOKENS_PER_PRICE) / (billing.price?.output ?? 0);
    this.affordable = Math.min(left?.tokens ?? Infinity, paidFor);
    if (paused) this.#host.show({ overBudget: null });
    return undefined;
  }

  record(usage: Usage | undefined, { onPlan }: Billing): void {
    if (!usage) return;
    this.#mark.seq++;
    void this.#link.request("lane.usage", { ...this.#mark, ...usage, onPlan });
  }
}
