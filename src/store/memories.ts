import { MEMORY_LIMITS, type Memory } from "../protocol/memory-methods.ts";
import type { Database } from "./database.ts";
import { searchIndex } from "./memory/search.ts";
import { SyncRecords } from "./memory/sync-records.ts";
import { indexWords } from "./memory/words.ts";

interface MemoryRow {
  id: string;
  text: string;
  tags: string;
  author: string;
  at: number;
}

/**
 * `imported` is set once pi-clawa's database has been read. `merged` is the remote's commit that was last taken in,
 * and `offered` the commit that was last pushed, whether or not it arrived.
 */
type Mark = "imported" | "merged" | "offered";

export interface MemoryQuery {
  query?: string;
  tags?: string[];
  limit: number;
}

const fromRow = ({ id, text, tags, author, at }: MemoryRow): Memory => ({
  id,
  text,
  tags: JSON.parse(tags),
  author,
  at: new Date(at).toISOString(),
});

/** Text as it is stored, which comes back unchanged from a file. A NUL would make git take that file for binary. */
export const tidyText = (text: string): string => text.replaceAll("\0", "").trim().toWellFormed();

/** Tags as they are stored: lower case, each once, and within the limits. */
export function tidyTags(tags: string[]): string[] {
  const tidy = tags.map((tag) => tidyText(tidyText(tag).toLowerCase().slice(0, MEMORY_LIMITS.tagCharacters)));
  return [...new Set(tidy.filter(Boolean))].slice(0, MEMORY_LIMITS.tags);
}

/** The memory that all agents share, and its search index. Whatever changes it runs inside a write. */
export class Memories {
  readonly sync: SyncRecords;
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
    this.sync = new SyncRecords(db);
  }

  get(id: string): Memory | undefined {
    const row = this.#db.get<MemoryRow>("SELECT * FROM memories WHERE id = ?", id);
    return row && fromRow(row);
  }

  /** Adds a memory, or replaces the one with its id. */
  put({ id, text, tags, author, at }: Memory): void {
    this.#erase(id);
    const sql = "INSERT INTO memories (id, text, tags, author, at) VALUES (?, ?, ?, ?, ?)";
    this.#db.run(sql, id, text, JSON.stringify(tags), author, Date.parse(at));
    const words = indexWords(text, tags).join(" ");
    this.#db.run("INSERT INTO memory_words (rowid, words) VALUES (last_insert_rowid(), ?)", words);
    this.sync.markUnsent(id);
  }

  delete(id: string): void {
    this.#erase(id);
    this.sync.markUnsent(id);
  }

  /** The best matches that have all the tags, best first. With no query, the newest. */
  find({ query = "", tags = [], limit }: MemoryQuery): Memory[] {
    const wanted = tidyTags(tags);
    if (query.trim() === "" && wanted.length === 0) {
      return this.#db.all<MemoryRow>("SELECT * FROM memories ORDER BY at DESC, seq DESC LIMIT ?", limit).map(fromRow);
    }
    const rows = searchIndex(this.#db, query.trim(), wanted, limit).flatMap(
      (seq) => this.#db.get<MemoryRow>("SELECT * FROM memories WHERE seq = ?", seq) ?? [],
    );
    // The index is in order of arrival, which for synced memories is not that of their times.
    if (query.trim() === "") rows.sort((a, b) => b.at - a.at);
    return rows.map(fromRow);
  }

  mark(name: Mark): string | undefined {
    return this.#db.get<{ value: string }>("SELECT value FROM memory_marks WHERE name = ?", name)?.value;
  }

  setMark(name: Mark, value: string): void {
    this.#db.run("INSERT OR REPLACE INTO memory_marks VALUES (?, ?)", name, value);
  }

  #erase(id: string): void {
    const row = this.#db.get<{ seq: number }>("SELECT seq FROM memories WHERE id = ?", id);
    if (!row) return;
    this.#db.run("DELETE FROM memory_words WHERE rowid = ?", BigInt(row.seq));
    this.#db.run("DELETE FROM memories WHERE seq = ?", row.seq);
  }
}
