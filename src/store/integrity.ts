// Looks at a database file without changing it.
import { existsSync, statSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import { messageOf } from "../system/failure.ts";
import { excerpt } from "../system/text.ts";
import { namedFailure } from "./database.ts";
import { schemaVersion } from "./migrations.ts";
import { isDamage, Sqlite, sqliteCode } from "./problems.ts";

/** `schema` reads the first pages alone, `pages` reads all, and `indexes` also compares each index with its table. */
export type Depth = "schema" | "pages" | "indexes";

const CHECKS = { schema: "SELECT 'ok'", pages: "PRAGMA quick_check(1)", indexes: "PRAGMA integrity_check(1)" };

/** A `fault` follows the file's name, as in "is empty". A `blank` file has nothing in it to lose. */
export type Condition = { version: number; fault?: undefined } | { fault: string; blank?: true };

export const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

/** It works on a disk that is full or read-only too, where a backup is most wanted. */
export function openToRead(path: string): DatabaseSync {
  // Only a writer can roll back the journal that a crash in a migration leaves.
  const readOnly = !existsSync(`${path}-journal`);
  const db = new DatabaseSync(path, { readOnly, timeout: 2000 });
  try {
    db.exec("PRAGMA user_version");
    return db;
  } catch (error) {
    const cannotIndexLog = [Sqlite.io, Sqlite.cantOpen, Sqlite.readOnly].some((code) => code === sqliteCode(error));
    if (!cannotIndexLog || !readOnly || sizeOf(`${path}-wal`) > 0) return db;
    db.close();
    // No writer could index it either, and with an empty log the file holds everything.
    return new DatabaseSync(`${pathToFileURL(path)}?immutable=1`, { readOnly });
  }
}

/** Throws a failure if the file can't be read at all, or is of a newer version, which it calls `name`. */
export function examine(path: string, depth: Depth, name = path): Condition {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  // SQLite would take either for a new database, and delete the log beside it.
  if (!size) return { fault: size === undefined ? "is missing" : "is empty", blank: true };
  let db: DatabaseSync | undefined;
  try {
    db = openToRead(path);
    return conditionOf(db, size, depth, name);
  } catch (error) {
    if (isDamage(error)) return { fault: `is damaged (${messageOf(error)})` };
    throw namedFailure(path, error, "open");
  } finally {
    db?.close();
  }
}

function conditionOf(db: DatabaseSync, size: number, depth: Depth, name: string): Condition {
  const ask = (sql: string) => Object.values(db.prepare(sql).get() ?? {})[0];
  if (ask("SELECT count(*) FROM sqlite_schema") === 0) return { fault: "is empty", blank: true };
  if (ask("SELECT count(*) FROM sqlite_schema WHERE name IN ('facts', 'lanes', 'message_counts')") !== 3) {
    return { fault: "is another program's database" };
  }
  const version = schemaVersion(db, name);
  // SQLite would fill the rest of the last page with zeros.
  if (size % Number(ask("PRAGMA page_size")) !== 0) return { fault: "is damaged (its end is cut off)" };
  const verdict = String(ask(CHECKS[depth])).replace(/^\*\*\*.*\n/, "");
  return verdict === "ok" ? { version } : { fault: `is damaged (${excerpt(verdict, 120)})` };
}

/** Writes the database as of one moment to a new file, while others go on writing. Deleted text is not copied. */
export function snapshot(path: string, to: string): void {
  const db = openToRead(path);
  try {
    db.prepare("VACUUM INTO ?").run(to);
  } catch (error) {
    throw isDamage(error) ? namedFailure(path, error, "read") : namedFailure(to, error, "write to");
  } finally {
    db.close();
  }
}
