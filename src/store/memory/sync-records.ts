import type { Memory } from "../../protocol/memory-methods.ts";
import type { Database } from "../database.ts";

/** What two versions of a memory are compared by. */
export type Content = Pick<Memory, "text" | "tags">;

/** What the remote is known to hold, and what it has yet to be told. */
export class SyncRecords {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  base(id: string): Content | undefined {
    const row = this.#db.get<{ text: string; tags: string }>("SELECT text, tags FROM memory_bases WHERE id = ?", id);
    return row && { text: row.text, tags: JSON.parse(row.tags) };
  }

  setBase(id: string, base: Content | undefined): void {
    const sql = "INSERT OR REPLACE INTO memory_bases VALUES (?, ?, ?)";
    if (base) this.#db.run(sql, id, base.text, JSON.stringify(base.tags));
    else this.#db.run("DELETE FROM memory_bases WHERE id = ?", id);
  }

  /** Makes every memory new to the remote. */
  startOver(): void {
    this.#db.run("DELETE FROM memory_bases");
    this.#db.run("INSERT OR IGNORE INTO memory_unsent (id) SELECT id FROM memories");
  }

  unsent(): string[] {
    return this.#db.all<{ id: string }>("SELECT id FROM memory_unsent").map(({ id }) => id);
  }

  markUnsent(id: string): void {
    this.#db.run("INSERT OR IGNORE INTO memory_unsent (id) VALUES (?)", id);
  }

  markSent(id: string): void {
    this.#db.run("DELETE FROM memory_unsent WHERE id = ?", id);
  }
}
