import type { Memory, MemoryVersion } from "../../protocol/memory-methods.ts";
import type { Database } from "../database.ts";
import { fromRow, type MemoryRow } from "./rows.ts";

/** For one memory. The user's texts and the agents' are counted apart, so no agent can push out one of the user's. */
export const MAX_VERSIONS = 20;
/** The author of the user's texts. No agent can have this id. */
const USER = "human";

interface VersionRow extends MemoryRow {
  version: number;
  state: "replaced" | "deleted";
  endedBy: string;
  endedAt: number;
}

/** The earlier texts of memories. */
export class Versions {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Keeps a text that is about to go. A memory's first text is never dropped. */
  add({ id, text, tags, author, at }: Memory, state: VersionRow["state"], endedBy: string): void {
    const row = [id, this.next(id), author, Date.parse(at), state, endedBy, Date.now(), JSON.stringify(tags), text];
    this.#db.run("INSERT INTO memory_versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", ...row);
    this.#db.run(
      `DELETE FROM memory_versions WHERE rowid IN (
         SELECT rowid FROM memory_versions WHERE id = ? AND version > 1 AND (author = ?) = ?
         ORDER BY version DESC LIMIT -1 OFFSET ${MAX_VERSIONS})`,
      id,
      USER,
      Number(author === USER),
    );
  }

  /** The number of the version that follows those kept here. */
  next(id: string): number {
    const sql = "SELECT max(version) AS latest FROM memory_versions WHERE id = ?";
    return (this.#db.get<{ latest: number | null }>(sql, id)?.latest ?? 0) + 1;
  }

  /** Newest first. */
  of(id: string): MemoryVersion[] {
    const rows = this.#db.all<VersionRow>("SELECT * FROM memory_versions WHERE id = ? ORDER BY version DESC", id);
    return rows.map((row) => {
      const { version, state, endedBy, endedAt } = row;
      return { ...fromRow(row), version, state, endedBy, endedAt: new Date(endedAt).toISOString() };
    });
  }

  /** The last text of each deleted memory that had all the tags. The one deleted last comes first. */
  deleted(tags: string[], limit: number): Memory[] {
    const sql = `SELECT * FROM memory_versions AS last
      WHERE state = 'deleted' AND id NOT IN (SELECT id FROM memories)
        AND version = (SELECT max(version) FROM memory_versions WHERE id = last.id)
        AND NOT EXISTS (SELECT value FROM json_each(?) EXCEPT SELECT value FROM json_each(last.tags))
      ORDER BY rowid DESC LIMIT ?`;
    return this.#db.all<MemoryRow>(sql, JSON.stringify(tags), limit).map(fromRow);
  }

  purge(id: string): void {
    this.#db.run("DELETE FROM memory_versions WHERE id = ?", id);
  }
}
