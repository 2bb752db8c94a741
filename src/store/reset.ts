// Starts the database afresh. What stays is copied into a new file, so no free page or index can hold the rest, and
// damage elsewhere in the old file is no obstacle.

import { renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { localDay } from "../system/calendar.ts";
import { Failure, messageOf } from "../system/failure.ts";
import { removePaths } from "../system/remove.ts";
import { DATABASE_DRAFT, DATABASE_FILES } from "../system/state-files.ts";
import { excerpt } from "../system/text.ts";
import { namedFailure } from "./database.ts";
import type { History } from "./forget.ts";
import { fromRow, type MemoryRow } from "./memory/rows.ts";
import { indexWords } from "./memory/words.ts";
import { MIGRATIONS, migrate } from "./migrations.ts";
import { isDamage, Sqlite, sqliteCode } from "./problems.ts";

const MEMORY_TABLES = ["memories", "memory_versions", "memory_bases", "memory_unsent", "memory_marks"];
/** No time zone is further behind UTC. */
const MAX_ZONE_LAG_MS = 12 * 3_600_000;
const EXCERPT_LENGTH = 70;

/** What a database holds. A part is missing if it can't be read, and `problem` then says why. */
export interface Inventory {
  history?: History;
  memories?: { current: { id: string; excerpt: string }[]; earlierTexts: number };
  /** The first day whose usage a budget may still count. */
  spendingFrom?: string;
  /** Set if that usage can be read only in this copy of the database. */
  spendingIn?: string;
  problem?: string;
}

export interface Kept {
  memories: boolean;
  spendingFrom: string | undefined;
  /** A copy to read the usage from, in place of the database. */
  spendingIn?: string;
}

const single = (db: DatabaseSync, sql: string, ...values: SQLInputValue[]) =>
  Object.values(db.prepare(sql).get(...values) ?? {})[0];

/** An older schema lacks some tables. */
const hasTable = (db: DatabaseSync, name: string): boolean =>
  single(db, "SELECT 1 FROM sqlite_schema WHERE name = ?", name) !== undefined;

/** Opens it as it is, with no migration. */
function open(path: string): DatabaseSync {
  const shared = new DatabaseSync(path, { timeout: 2000 });
  try {
    single(shared, "PRAGMA user_version");
    return shared;
  } catch {
    shared.close();
  }
  // A full disk has no room for the index that shared access needs.
  const alone = new DatabaseSync(path, { timeout: 2000 });
  alone.exec("PRAGMA locking_mode = EXCLUSIVE");
  return alone;
}

function historyIn(db: DatabaseSync): History {
  const number = (sql: string) => Number(single(db, sql));
  return {
    messages: number("SELECT total(count) FROM message_counts"),
    open: number("SELECT total(count) FROM message_counts WHERE state IN ('queued', 'held', 'running')"),
    reports: number("SELECT count(*) FROM reports"),
    schedules: number("SELECT count(*) FROM added_schedules"),
  };
}

function memoriesIn(db: DatabaseSync): Inventory["memories"] {
  // Every row is read, so that damage shows before anything is deleted.
  const [, earlierTexts = 0] = MEMORY_TABLES.map((table) =>
    hasTable(db, table) ? db.prepare(`SELECT * FROM ${table}`).all().length : 0,
  );
  const rows = db.prepare("SELECT id, text FROM memories ORDER BY at DESC, seq DESC").all();
  const current = rows.map(({ id, text }) => ({ id: String(id), excerpt: excerpt(String(text), EXCERPT_LENGTH) }));
  return { current, earlierTexts };
}

/** The fleet may have counted in another time zone than this shell's, where its last day is still today. */
function firstCountedDay(db: DatabaseSync): string {
  const today = localDay(new Date());
  const earliestToday = new Date(Date.now() - MAX_ZONE_LAG_MS).toISOString().slice(0, 10);
  const rows = db.prepare("SELECT * FROM usage WHERE day >= ? ORDER BY day").all(earliestToday);
  return rows.map(({ day }) => String(day)).findLast((day) => day <= today) ?? today;
}

/** Safe while a supervisor runs. It throws for a fault that is not the file's own, which may pass. */
export function inventoryOf(path: string): Inventory {
  const db = open(path);
  let problem: string | undefined;
  function read<Part>(part: (db: DatabaseSync) => Part): Part | undefined {
    try {
      return part(db);
    } catch (error) {
      // A missing table is a plain error to SQLite.
      if (!isDamage(error) && sqliteCode(error) !== Sqlite.error) throw namedFailure(path, error, "read");
      problem = `it is damaged (${messageOf(error)})`;
      return undefined;
    }
  }
  try {
    if (Number(read(() => single(db, "PRAGMA user_version"))) > MIGRATIONS.length) {
      return { problem: "it was written by a newer orchestrator" };
    }
    return { history: read(historyIn), memories: read(memoriesIn), spendingFrom: read(firstCountedDay), problem };
  } finally {
    db.close();
  }
}

function rowsIn(path: string, table: string, where: string, values: SQLInputValue[]) {
  const db = open(path);
  try {
    return hasTable(db, table) ? db.prepare(`SELECT * FROM ${table} WHERE ${where}`).all(...values) : [];
  } finally {
    db.close();
  }
}

/** Gives the number of rows that it copied. */
function copyKept(path: string, to: DatabaseSync, { memories, spendingFrom, spendingIn = path }: Kept): number {
  let copied = 0;
  function copy(source: string, table: string, where = "true", ...values: SQLInputValue[]): void {
    const rows = rowsIn(source, table, where, values);
    const columns = Object.keys(rows[0] ?? {});
    if (columns.length === 0) return;
    const insert = to.prepare(`INSERT INTO ${table} (${columns}) VALUES (${columns.map(() => "?")})`);
    for (const row of rows) insert.run(...Object.values(row));
    copied += rows.length;
  }
  if (spendingFrom) {
    copy(spendingIn, "usage", "day >= ?", spendingFrom);
    copy(spendingIn, "usage_minutes", "minute >= ?", Date.parse(`${spendingFrom}T00:00`) / 60_000);
  }
  for (const table of memories ? MEMORY_TABLES : []) copy(path, table);
  const index = to.prepare("INSERT INTO memory_words (rowid, words) VALUES (?, ?)");
  for (const row of to.prepare("SELECT * FROM memories").all() as unknown as (MemoryRow & { seq: number })[]) {
    const { text, tags } = fromRow(row);
    index.run(BigInt(row.seq), indexWords(text, tags).join(" "));
  }
  return copied;
}

/** Says whether there was anything to keep. */
function writeDraft(path: string, draft: string, kept: Kept): boolean {
  if (!kept.memories && !kept.spendingFrom) return false;
  const to = new DatabaseSync(draft);
  try {
    to.exec("PRAGMA journal_mode = MEMORY");
    migrate(to, draft);
    to.exec("BEGIN");
    const copied = copyKept(path, to, kept);
    to.exec("COMMIT");
    return copied > 0;
  } catch (error) {
    throw new Failure(`${messageOf(namedFailure(path, error, "rewrite"))} The database is as it was.`);
  } finally {
    to.close();
  }
}

/** Whole or not at all. No supervisor may run. With nothing to keep, no file is left. */
export function resetDatabase(path: string, kept: Kept): void {
  const beside = (name: string) => join(dirname(path), name);
  const draft = beside(DATABASE_DRAFT);
  removePaths([draft]);
  try {
    const isNeeded = writeDraft(path, draft, kept);
    removePaths(DATABASE_FILES.map(beside).filter((file) => !isNeeded || file !== path));
    if (isNeeded) renameSync(draft, path);
  } finally {
    removePaths([draft]);
  }
}
