// What waits in the `main` mailbox, for showing to the user.
import type { Database } from "./database.ts";
import { factsIn } from "./facts.ts";
import type { ReportRow } from "./reports.ts";

const lastRead = (db: Database): number => factsIn(db).get("mailRead") ?? 0;

/** The `seq` of the newest report, or 0. */
export const newestReport = (db: Database): number =>
  db.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM reports")?.seq ?? 0;

export const countUnread = (db: Database): number =>
  db.get<{ count: number }>("SELECT count(*) AS count FROM reports WHERE seq > ?", lastRead(db))?.count ?? 0;

/** One sender's unread reports that come after a `seq`, oldest first. */
export const unreadFrom = (db: Database, sender: string, limit: number, after = 0): ReportRow[] =>
  db.all(
    "SELECT * FROM reports WHERE worker = ? AND seq > ? ORDER BY seq LIMIT ?",
    sender,
    Math.max(after, lastRead(db)),
    limit,
  );
