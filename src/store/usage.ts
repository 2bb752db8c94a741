import type { LaneParams } from "../protocol/lane-methods.ts";
import type { Database } from "./database.ts";

/** The local calendar day as YYYY-MM-DD. */
function today(): string {
  const now = new Date();
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** Tokens and cost, summed by day, worker and model. */
export class Usage {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** A lane sends one record at a time, so only the latest can arrive twice. */
  add(worker: string, { key, model, input, output, cost }: LaneParams<"lane.usage">): void {
    this.#db.run(
      `INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
       SET input = input + excluded.input, output = output + excluded.output, cost = cost + excluded.cost,
           lastKey = excluded.lastKey
       WHERE lastKey != excluded.lastKey`,
      today(),
      worker,
      model,
      Math.round(input),
      Math.round(output),
      cost,
      key,
    );
  }

  tokensToday(worker: string): number {
    const sql = "SELECT total(input + output) AS tokens FROM usage WHERE day = ? AND worker = ?";
    return this.#db.get<{ tokens: number }>(sql, today(), worker)?.tokens ?? 0;
  }
}
