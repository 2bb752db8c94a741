// What the database holds of some lanes, and its deletion.
import { ANY_STATE } from "./messages.ts";
import type { Store } from "./store.ts";

export interface History {
  messages: number;
  /** Those of the messages that have not ended. */
  open: number;
  reports: number;
  /** Those that the agents made for themselves. */
  schedules: number;
}

/** The lanes, living or ended, that got their task from one of `parents` or from another of these lanes. */
export function descendantsOf({ db }: Store, parents: string[]): string[] {
  const sql = `WITH RECURSIVE
      tasks AS MATERIALIZED (SELECT sender, recipient FROM messages WHERE kind = 'task'),
      family (id) AS (
        SELECT recipient FROM tasks WHERE sender IN (SELECT value FROM json_each(?))
        UNION SELECT recipient FROM tasks JOIN family ON sender = family.id)
    SELECT id FROM family`;
  return db.all<{ id: string }>(sql, JSON.stringify(parents)).map(({ id }) => id);
}

export function historyOf({ messages, reports, schedules }: Store, lanes: string[]): History {
  const sum = (count: (id: string) => number) => lanes.reduce((total, id) => total + count(id), 0);
  return {
    messages: sum((id) => messages.total(id)),
    open: sum((id) => messages.waiting(id) + messages.count(id, "running")),
    reports: sum((id) => reports.count(id)),
    schedules: sum((id) => schedules.added(id).filter(({ source }) => source === "agent").length),
  };
}

/** Deletes what a lane has been sent and has said. Its usage stays, so that this resets no budget. */
export function forgetLane({ db, lanes, schedules }: Store, id: string): void {
  const itsMessages = `FROM messages WHERE ${ANY_STATE} AND recipient = ?1`;
  db.write(() => {
    db.run("UPDATE lanes SET transcript = NULL, failures = 0 WHERE id = ?", id);
    lanes.setScreen(id, undefined);
    schedules.removeMadeBy(id);
    for (const table of ["tool_results", "responses", "events", "reports"]) {
      db.run(`DELETE FROM ${table} WHERE worker = ?`, id);
    }
    db.run("DELETE FROM landings WHERE worker = ? AND endedAt IS NOT NULL", id);
    // A message that the lane took from its pool is quoted in the pool's events.
    db.run(
      `DELETE FROM events WHERE worker IN (SELECT pool ${itsMessages}) AND message IN (SELECT id ${itsMessages})`,
      id,
    );
    db.run(`DELETE ${itsMessages}`, id);
  });
}
