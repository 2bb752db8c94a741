import { Changes, Topic } from "./changes.ts";
import { Database } from "./database.ts";
import { Events } from "./events.ts";
import { Facts } from "./facts.ts";
import { LaneRecords } from "./lane-records.ts";
import { Messages } from "./messages.ts";
import { Reports } from "./reports.ts";
import { Usage } from "./usage.ts";

export function openStore(path: string) {
  const db = new Database(path);
  const changes = new Changes(db);
  return {
    db,
    changes,
    events: new Events(db, () => changes.announce(Topic.events)),
    facts: new Facts(db),
    lanes: new LaneRecords(db),
    messages: new Messages(db),
    reports: new Reports(db),
    usage: new Usage(db),
  };
}

export type Store = ReturnType<typeof openStore>;
