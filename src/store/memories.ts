import type { Memory, MemoryVersion } from "../protocol/memory-methods.ts";
import type { Database } from "./database.ts";
import { fromRow, type MemoryRow } from "./memory/rows.ts";
import { searchIndex } from "./memory/search.ts";
import { SyncRecords } from "./memory/sync-records.ts";
import { Versions } from "./memory/versions.ts";
import { indexWords } from "./memory/words.ts";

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

/** Text as it is stored, which comes back unchanged from a file. A NUL would make git take that file for binary. */
export const tidyText = (text: string): string => text.replaceAll("\0", "").trim().toWellFormed();

/** Tags as they are stored: lower case, and each once. */
export const tidyTags = (tags: string[]): string[] => [
  ...new Set(tags.map((tag) => tidyText(tag).toLowerCase()).filter(Boolean)),
];

/** The memory that all agents share, and its search index. Whatever changes it runs inside a write. */
export class Memories {
  readonly sync: SyncRecords;
  readonly #db: Database;
  readonly #versions: Versions;

  constructor(db: Database) {
    this.#db = db;
    this.sync = new SyncRecords(db);
    this.#versions = new Versions(db);
  }

  get(id: string): Memory | undefined {
    const row = this.#db.get<MemoryRow>("SELECT * FROM memories WHERE id = ?", id);
    return row && fromRow(row);
  }

  /** Adds a memory, or replaces the one with its id, whose text is kept as an earlier version. */
  put({ id, text, tags, author, at }: Memory, by = author): void {
    const before = this.get(id);
    const changes =
      before && JSON.stringify([before.text, before.tags, before.author]) !== JSON.stringify([text, tags, author]);
    if (changes) this.#versions.add(before, "replaced", by);
    this.#erase(id);
    const sql = "INSERT INTO memories (id, text, tags, author, at) VALUES (?, ?, ?, ?, ?)";
    this.#db.run(sql, id, text, JSON.stringify(tags), author, Date.parse(at));
    const words = indexWords(text, tags).join(" ");
    this.#db.run("INSERT INTO memory_words (rowid, words) VALUES (last_insert_rowid(), ?)", words);
    this.sync.markUnsent(id);
  }

  /** Its text is kept as an earlier version. */
  delete(id: string, by: string): void {
    const before = this.get(id);
    if (before) this.#versions.add(before, "deleted", by);
    this.#erase(id);
    this.sync.markUnsent(id);
  }

  /** Deletes a memory with all its versions. Their bytes stay in the file until `scrub`. */
  purge(id: string): void {
    this.#erase(id);
    this.#versions.purge(id);
    // An empty base holds no text, and still tells the next sync that the remote has a file to delete.
    if (this.sync.base(id)) this.sync.setBase(id, { text: "", tags: [] });
    this.sync.markUnsent(id);
  }

  /** Rewrites the index, the database file and its log without what was deleted. It runs outside any write. */
  async scrub(): Promise<void> {
    await this.#db.commit(() => this.#db.run("INSERT INTO memory_words (memory_words) VALUES ('optimize')"));
    // VACUUM can't run in the batch that someone else may have opened meanwhile.
    this.#db.flush();
    this.#db.run("VACUUM");
    if (this.#db.get<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)")?.busy) {
      throw new Error("another program is reading the database");
    }
  }

  /** Every version that is kept, newest first. Empty if there never was such a memory. */
  history(id: string): MemoryVersion[] {
    const [memory, earlier] = [this.get(id), this.#versions.of(id)];
    if (!memory) return earlier;
    return [
      { ...memory, version: this.#versions.next(id), state: "current", endedBy: null, endedAt: null },
      ...earlier,
    ];
  }

  deleted({ tags = [], limit }: Omit<MemoryQuery, "query">): Memory[] {
    return this.#versions.deleted(tidyTags(tags), limit);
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
