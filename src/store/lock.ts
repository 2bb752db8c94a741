import { DatabaseSync } from "node:sqlite";

const SQLITE_BUSY = 5;

/** Kept reachable, since a collected connection would let go of its lock. */
const held: DatabaseSync[] = [];

/** Takes a lock for the rest of this process's life; the OS releases it however that ends. False if it is taken. */
export function takeLock(path: string): boolean {
  const db = new DatabaseSync(path);
  try {
    db.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    held.push(db);
    return true;
  } catch (error) {
    db.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return false;
    throw error;
  }
}
