import type { Database } from "./database.ts";

const KEPT_RESPONSES = 1000;

/** The response cache. Each worker has its own, so that no lane can put words into another's model. */
export class Responses {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  get(worker: string, key: string, ttlSeconds: number): string | undefined {
    const sql = "SELECT response FROM responses WHERE worker = ? AND key = ? AND at > ? AND at <= ?";
    const now = Date.now();
    return this.#db.get<{ response: string }>(sql, worker, key, now - ttlSeconds * 1000, now)?.response;
  }

  put(worker: string, key: string, response: string): void {
    const sql = "INSERT OR REPLACE INTO responses (worker, key, at, response) VALUES (?, ?, ?, ?)";
    this.#db.run(sql, worker, key, Date.now(), response);
    this.#db.run("DELETE FROM responses WHERE seq <= last_insert_rowid() - ?", KEPT_RESPONSES);
  }
}
