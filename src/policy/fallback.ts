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
  readonly #cooling = new Map<Model, { failures: number; until: number }>();

  constructor(firstMs: number) {
    this.#firstMs = firstMs;
  }

  /** Those that are cooling down go last. They are still tried if all the others fail. */
  order(models: Model[], now: number): Model[] {
    const cooling = (model: Model) => Number((this.#cooling.get(model)?.until ?? 0) > now);
    return models.toSorted((a, b) => cooling(a) - cooling(b));
  }

  failed(model: Model, { retryAt }: ModelFault, now: number): void {
    const earlier = this.#cooling.get(model);
    // Being tried as a last resort, every few seconds of an outage, must not add up to an hour.
    if (earlier && earlier.until > now && retryAt === undefined) return;
    const failures = earlier?.failures ?? 0;
    const own = Math.min(this.#firstMs * GROWTH ** failures, Math.max(this.#firstMs, LONGEST_COOLDOWN_MS));
    this.#cooling.set(model, { failures: failures + 1, until: retryAt ?? now + own });
  }

  succeeded(model: Model): void {
    this.#cooling.delete(model);
  }
}
