import type { Database } from "./database.ts";

/** A call is repeated within moments, or when its lane is next started. */
const KEPT_RESULTS = 10_000;

/** What recent tool calls answered, so that one which is repeated after a crash takes effect once. */
export class ToolResults {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  once(worker: string, key: string, run: () => string): string {
    const sql = "SELECT result FROM tool_results WHERE worker = ? AND key = ?";
    const earlier = this.#db.get<{ result: string }>(sql, worker, key);
    if (earlier) return earlier.result;
    const result = run();
    this.#db.run("INSERT INTO tool_results (worker, key, result) VALUES (?, ?, ?)", worker, key, result);
    this.#db.run("DELETE FROM tool_results WHERE seq <= last_insert_rowid() - ?", KEPT_RESULTS);
    return result;
  }
}
