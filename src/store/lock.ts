import { DatabaseSync } from "node:sqlite";
import { namedFailure } from "./database.ts";
import { Sqlite, sqliteCode } from "./problems.ts";

/** Kept reachable, since a collected connection would let go of its lock. */
const held: DatabaseSync[] = [];

/** Takes a lock for the rest of this process's life; the OS releases it however that ends. False if it is taken. */
export function takeLock(path: string): boolean {
  let db: DatabaseSync | undefined;
  try {
    db = new DatabaseSync(path);
    db.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    held.push(db);
    return true;
  } catch (error) {
    db?.close();
    if (sqliteCode(error) === Sqlite.busy) return false;
    throw namedFailure(path, error, "open");
  }
}
