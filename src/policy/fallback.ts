import type { ModelFault } from "./outage.ts";

const GROWTH = 5;
const LONGEST_COOLDOWN_MS = 3_600_000;

/**
 * Whether an HTTP error is about the request itself, so that no other model would take it either.
 * Some providers also answer 400 to a bad key or an empty account.
 */
export const blamesRequest = (status: number, cause: string): boolean =>
  [400, 413, 422].includes(status) && !/api.?key|credit|billing/i.test(cause);

/** Remembers which models have failed, so that each request does not wait for them to fail again. */
export class Cooldowns<Model> {
  readonly #firstMs: number;
  readonly #cooling = new Map<Model, { failures: number; since: number; until: number }>();

  constructor(firstMs: number) {
    this.#firstMs = firstMs;
  }

  /** Those that are cooling down go last. They are still tried if all the others fail. */
  order(models: Model[], now: number): Model[] {
    const cooling = (model: Model) => Number(this.#isCooling(model, now));
    return models.toSorted((a, b) => cooling(a) - cooling(b));
  }

  failed(model: Model, { retryAt }: ModelFault, now: number): void {
    // Being tried as a last resort, every few seconds of an outage, must not add up to an hour.
    if (this.#isCooling(model, now) && retryAt === undefined) return;
    const failures = this.#cooling.get(model)?.failures ?? 0;
    const own = Math.min(this.#firstMs * GROWTH ** failures, Math.max(this.#firstMs, LONGEST_COOLDOWN_MS));
    this.#cooling.set(model, { failures: failures + 1, since: now, until: retryAt ?? now + own });
  }

  succeeded(model: Model): void {
    this.#cooling.delete(model);
  }

  /** A cool-down that began in the future, by a clock that has since gone back, is over. */
  #isCooling(model: Model, now: number): boolean {
    const cooldown = this.#cooling.get(model);
    return cooldown !== undefined && cooldown.since <= now && now < cooldown.until;
  }
}
