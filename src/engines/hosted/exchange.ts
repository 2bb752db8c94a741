import { LONGEST_TIMER_MS } from "../../system/calendar.ts";
import type { Agent, Ending } from "./agent.ts";

/** An agent that ignores an interruption would hold the lane for ever. */
const INTERRUPT_DEADLINE_MS = 10_000;

/**
 * `limit` is for too many rounds of tools, `retry` for a wait that was cut short or a response that outran the budget,
 * `unwritten` for a call that is missing from the transcript, and `tooLong` for a response that outran maxTokens.
 */
export type Stop =
  Ending | { type: "stalled" | "limit" | "retry" | "stuck" | "unwritten" } | { type: "tooLong"; text: string };

/** One turn of the agent's own, from a prompt until it stops by itself or is stopped. */
export class Exchange {
  readonly #agent: Agent;
  readonly #stallMs: number;
  readonly #stopped = Promise.withResolvers<Stop>();
  readonly #over = new AbortController();
  readonly stopped = this.#stopped.promise;
  /** Aborts when it has ended, or is being stopped. */
  readonly signal = this.#over.signal;
  #reason: Stop | undefined;
  /** What the agent waits for us to finish. */
  #holds = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(agent: Agent, stallMs: number) {
    this.#agent = agent;
    this.#stallMs = stallMs;
    this.expectLife();
  }

  /** The model has `stallTimeout` from `delayMs` on to send something. */
  expectLife(delayMs = 0): void {
    if (this.signal.aborted) return;
    clearTimeout(this.#timer);
    const look = () => this.#holds === 0 && this.stop({ type: "stalled" });
    this.#timer = setTimeout(look, Math.min(delayMs + this.#stallMs, LONGEST_TIMER_MS));
  }

  /** The model's silence during `work` is no stall. */
  async hold<Result>(work: Promise<Result>): Promise<Result> {
    this.#holds++;
    try {
      return await work;
    } finally {
      this.#holds--;
      this.expectLife();
    }
  }

  stop(reason: Stop): void {
    if (this.signal.aborted) return;
    this.#reason = reason;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#stopped.resolve({ type: "stuck" }), INTERRUPT_DEADLINE_MS);
    // The agent hears of it before it gets the results that were held back, or it would send them to the model.
    this.#agent.interrupt();
    this.#over.abort();
  }

  ended(ending: Ending): void {
    clearTimeout(this.#timer);
    this.#over.abort();
    const stands = ending.type === "answered" && this.#reason?.type !== "tooLong";
    this.#stopped.resolve(stands ? ending : (this.#reason ?? ending));
  }
}
