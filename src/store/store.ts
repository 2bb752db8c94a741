import { Chains } from "./chains.ts";
import { Changes, Topic } from "./changes.ts";
import { Database } from "./database.ts";
import { Events } from "./events.ts";
import { factsIn } from "./facts.ts";
import { Landings } from "./landings.ts";
import { LaneRecords } from "./lane-records.ts";
import { Memories } from "./memories.ts";
import { Messages } from "./messages.ts";
import { Overview } from "./overview.ts";
import { Reports } from "./reports.ts";
import { Responses } from "./responses.ts";
import { Schedules } from "./schedules.ts";
import { SubagentRecords } from "./subagent-records.ts";
import { ToolResults } from "./tool-results.ts";
import { Usage } from "./usage.ts";
import { WorktreeStates } from "./worktree-states.ts";

export function openStore(path: string) {
  const db = new Database(path);
  const changes = new Changes(db);
  return {
    db,
    changes,
    chains: new Chains(db),
    events: new Events(db, (worker) => {
      changes.announce(Topic.events);
      changes.touch(worker);
    }),
    facts: factsIn(db),
    landings: new Landings(db),
    lanes: new LaneRecords(db),
    memories: new Memories(db),
    schedules: new Schedules(db),
    subagents: new SubagentRecords(db),
    toolResults: new ToolResults(db),
    messages: new Messages(db),
    overview: new Overview(db),
    reports: new Reports(db),
    responses: new Responses(db),
    usage: new Usage(db),
    worktrees: new WorktreeStates(db),
  };
}

export type Store = ReturnType<typeof openStore>;
