// Makes a database from the past fit to be used now.
import type { DatabaseSync } from "node:sqlite";
import { localDay } from "../system/calendar.ts";
import type { Database } from "./database.ts";
import { openToRead, sizeOf } from "./integrity.ts";
import { KeyValues } from "./key-values.ts";
import { sqliteCode } from "./problems.ts";
import type { Store } from "./store.ts";

/** Holds or ends all that was under way, since it may have been done meanwhile. Gives how many messages are held. */
export function holdOpenWork({ db, facts, landings, messages }: Store): number {
  return db.write(() => {
    // The supervisor then takes none of the recorded processes for its own.
    facts.set("root", undefined);
    facts.set("restoredAt", Date.now());
    db.run("UPDATE lanes SET flags = NULL");
    for (const { id, worker } of landings.open()) {
      landings.end(id, "cancelled", `${worker} did not land. The state was restored. Land again.`, null);
    }
    // The bridges go on from the present. From their old bookmarks they would take in and post everything again.
    for (const bridge of ["discord/", "notify/"]) new KeyValues(db, bridge).keepOnly([]);
    db.run("DELETE FROM discord_outbox");
    return messages.holdOpen();
  });
}

/** Raises today's usage to what the database at `path` has counted. False if that can't be read. */
export function keepSpending(db: Database, path: string): boolean {
  if (sizeOf(path) === 0) return false;
  let source: DatabaseSync | undefined;
  try {
    source = openToRead(path);
    // This lets SQLite read what is left of a file that is cut short.
    source.exec("PRAGMA writable_schema = ON");
    const rows = source.prepare("SELECT * FROM usage WHERE day = ?").all(localDay(new Date()));
    db.write(() => {
      for (const { day, worker, model, responses, input, output, cost, keyCost = 0 } of rows) {
        db.run(
          `INSERT INTO usage (day, worker, model, responses, input, output, cost, keyCost) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET responses = max(responses, excluded.responses), input = max(input, excluded.input),
             output = max(output, excluded.output), cost = coalesce(max(cost, excluded.cost), cost, excluded.cost),
             keyCost = max(keyCost, excluded.keyCost)`,
          ...[day, worker, model, responses, input, output, cost, keyCost].map((value) => value ?? null),
        );
      }
    });
    keepMinutes(db, source);
    return true;
  } catch (error) {
    if (sqliteCode(error) === undefined) throw error;
    return false;
  } finally {
    source?.close();
  }
}

/** No budget depends on these, only `status --since`, so they are given up if they can't be read. */
function keepMinutes(db: Database, source: DatabaseSync): void {
  try {
    const sql = "SELECT minute, tokens, cost, unpriced FROM usage_minutes WHERE minute >= ?";
    const rows = source.prepare(sql).all(new Date().setHours(0, 0, 0, 0) / 60_000);
    const upsert = `INSERT INTO usage_minutes VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
      SET tokens = excluded.tokens, cost = excluded.cost, unpriced = excluded.unpriced WHERE excluded.tokens > tokens`;
    db.write(() => {
      for (const row of rows) db.run(upsert, ...Object.values(row));
    });
  } catch (error) {
    if (sqliteCode(error) === undefined) throw error;
  }
}
