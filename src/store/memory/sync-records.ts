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

  /** The git blob of each memory's file, by id. */
  blobs(): Map<string, string> {
    const rows = this.#db.all<{ id: string; blob: string }>("SELECT id, blob FROM memory_bases");
    return new Map(rows.map(({ id, blob }) => [id, blob]));
  }

  base(id: string): Content | undefined {
    const row = this.#db.get<{ text: string; tags: string }>("SELECT text, tags FROM memory_bases WHERE id = ?", id);
    return row && { text: row.text, tags: JSON.parse(row.tags) };
  }

  setBase(id: string, base: (Content & { blob: string }) | undefined): void {
    const sql = "INSERT OR REPLACE INTO memory_bases VALUES (?, ?, ?, ?)";
    if (base) this.#db.run(sql, id, base.blob, base.text, JSON.stringify(base.tags));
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

  offered(id: string): string | undefined {
    const sql = "SELECT offered FROM memory_unsent WHERE id = ?";
    return this.#db.get<{ offered: string | null }>(sql, id)?.offered ?? undefined;
  }

  setOffered(id: string, blob: string | undefined): void {
    this.#db.run("UPDATE memory_unsent SET offered = ? WHERE id = ?", blob ?? null, id);
  }
}
