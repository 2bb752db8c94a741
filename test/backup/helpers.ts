import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Fleet } from "../rig/index.ts";

const PAGE = 4096;

export const stateOf = (fleet: Fleet, ...path: string[]) => join(fleet.root, ".pi", "clawas", ...path);

export const allMessages = async (fleet: Fleet) =>
  (await fleet.json("queue", "--all")).map(({ text, state }) => `${text}: ${state}`);

/** Overwrites the first page of a table. No connection of this process may be open on the file. */
export function zeroPage(path: string, table: string): void {
  const db = new DatabaseSync(path);
  db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  const page = Number(db.prepare("SELECT rootpage FROM sqlite_schema WHERE name = ?").get(table)?.rootpage);
  db.close();
  const file = openSync(path, "r+");
  writeSync(file, Buffer.alloc(PAGE), 0, PAGE, (page - 1) * PAGE);
  closeSync(file);
}
