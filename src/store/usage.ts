import type { Budget, Worker } from "../manifest/types.ts";
import type { LaneParams } from "../protocol/lane-methods.ts";
import type { UsageRow } from "../protocol/methods.ts";
import type { Spent } from "../protocol/view-methods.ts";
import { localDay } from "../system/calendar.ts";
import type { Database } from "./database.ts";

/** Longer than a record can wait for a supervisor in practice. */
const MARK_LIFE_MS = 30 * 86_400_000;

/** By one worker, or with none by all. */
export function usedToday(db: Database, worker?: string): Spent {
  const sums = "SELECT total(input + output) AS tokens, sum(cost) AS cost FROM usage WHERE day = ?";
  const day = localDay(new Date());
  return (worker ? db.get(`${sums} AND worker = ?`, day, worker) : db.get(sums, day)) as Spent;
}

/** Tokens and cost, summed by local day, worker and model, and for the whole fleet by the minute. */
export class Usage {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** A process sends one record at a time and numbers them, so a repeat is known by its number. */
  add(worker: string, { process, seq, model, input, output, cost, onPlan }: LaneParams<"lane.usage">): void {
    const isNew = this.#db.run(
      `INSERT INTO usage_marks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET seq = excluded.seq, at = excluded.at
       WHERE seq < excluded.seq`,
      process,
      seq,
      Date.now(),
    );
    if (!isNew) return;
    if (seq === 1) this.#db.run("DELETE FROM usage_marks WHERE at < ?", Date.now() - MARK_LIFE_MS);
    this.#db.run(
      `INSERT INTO usage VALUES (?, ?, ?, 1, ?, ?, ?, ?) ON CONFLICT DO UPDATE
       SET responses = responses + 1, input = input + excluded.input, output = output + excluded.output,
           cost = coalesce(cost + excluded.cost, cost, excluded.cost), keyCost = keyCost + excluded.keyCost`,
      localDay(new Date()),
      worker,
      model,
      Math.round(input),
      Math.round(output),
      cost,
      onPlan ? 0 : (cost ?? 0),
    );
    const tokens = Math.round(input) + Math.round(output);
    this.#db.run(
      `INSERT INTO usage_minutes VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
       SET tokens = tokens + excluded.tokens, cost = cost + excluded.cost, unpriced = unpriced + excluded.unpriced`,
      Math.floor(Date.now() / 60_000),
      tokens,
      cost ?? 0,
      cost === null ? tokens : 0,
    );
  }

  /** What counts against each of a worker's budgets. */
  spentToday(worker: string): Worker["budgets"] {
    const sums = `SELECT total(input + output) AS tokens, total(cost) AS dollars, total(keyCost) AS keyDollars
      FROM usage WHERE day = ?`;
    const day = localDay(new Date());
    const { keyDollars, ...fleet } = this.#db.get(sums, day) as Budget & { keyDollars: number };
    return { fleet, own: this.#db.get(`${sums} AND worker = ?`, day, worker) as Budget, keyDollars };
  }

  /** The models that have answered today with no known price. */
  unpricedToday(): string[] {
    const sql = "SELECT DISTINCT model FROM usage WHERE day = ? AND cost IS NULL";
    return this.#db.all<{ model: string }>(sql, localDay(new Date())).map(({ model }) => model);
  }

  list(since = "", workers?: string[]): UsageRow[] {
    return this.#db.all(
      `SELECT day, worker, model, responses, input, output, input + output AS tokens, cost FROM usage
       WHERE day >= ?1 AND (?2 IS NULL OR worker IN (SELECT value FROM json_each(?2))) ORDER BY day, worker, model`,
      since,
      workers ? JSON.stringify(workers) : null,
    );
  }
}
