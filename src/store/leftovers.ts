// What the database knows of the files that messages leave in the lanes' folders.
import type { Database } from "./database.ts";
import { ANY_STATE } from "./messages.ts";

/** The attachments of all open messages, as paths within a lane's folder. */
export const openAttachments = (db: Database): string[] =>
  db
    .all<{ files: string }>(
      "SELECT files FROM messages WHERE state IN ('queued', 'held', 'running') AND files IS NOT NULL",
    )
    .flatMap(({ files }) => JSON.parse(files));

/** When the task of this subagent or lane of `run` ended. Nothing while it is open, or for a lane of any other kind. */
export const taskEndedAt = (db: Database, lane: string): number | undefined =>
  db.get<{ endedAt: number | null }>(
    `SELECT endedAt FROM messages WHERE ${ANY_STATE} AND recipient = ? AND kind = 'task' LIMIT 1`,
    lane,
  )?.endedAt ?? undefined;
