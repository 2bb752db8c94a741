import type { LaneState, Started, WorkerStatus } from "../protocol/methods.ts";
import { Code } from "../system/failure.ts";
import { age, percent, tokens } from "../views/figures.ts";
import { changeText } from "../worktree/change.ts";
import { type Cell, type Colour, heading, printJson, printTable, say } from "./output.ts";

export const STATE_COLOURS: Record<LaneState, Colour | undefined> = {
  disabled: "dim",
  stopped: "dim",
  starting: undefined,
  idle: "green",
  working: "cyan",
  blocked: "yellow",
  sleeping: "dim",
  backoff: "yellow",
  failed: "red",
  unreachable: "red",
};

/** One row a lane, those that need a person first. */
export function printLanes(workers: WorkerStatus[]): void {
  const hosted = workers.some(({ host }) => host);
  // A supervisor of an earlier version tells of no branch.
  const ifWorktrees = <Item>(...items: Item[]) => (workers.some(({ branch }) => branch) ? items : []);
  const ifUnconfined = <Item>(item: Item) => (workers.some(({ unconfined }) => unconfined) ? [item] : []);
  const titles = [
    "WORKER",
    ...(hosted ? ["HOST"] : []),
    "STATE",
    ...ifUnconfined("ACCESS"),
    "FOR",
    "QUEUED",
    "CONTEXT",
    "TODAY",
    "MODEL",
    ...ifWorktrees("BRANCH", "CHANGE"),
    "",
  ];
  const rows = workers
    .toSorted((a, b) => Number(b.needsPerson) - Number(a.needsPerson))
    .map((worker): Cell[] => [
      [worker.id, "bold"],
      ...(hosted ? [worker.host ?? "-"] : []),
      [worker.state, STATE_COLOURS[worker.state]],
      ...ifUnconfined<Cell>(worker.unconfined ? ["unconfined", "yellow"] : "-"),
      age(worker.since),
      String(worker.queued),
      percent(worker.contextPercent),
      tokens(worker.tokensToday),
      worker.model ?? "-",
      ...ifWorktrees(worker.branch ?? "-", worker.change ? changeText(worker.change) : "-"),
      [worker.reason ?? "", worker.needsPerson ? "yellow" : "dim"],
    ]);
  printTable([heading(...titles), ...rows]);
}

/** What `up` and `restart` print. It fails if any lane did. */
export function reportStart(started: Started, json: boolean | undefined): Code | undefined {
  const { workers, notices, errors = [] } = started;
  const failed = workers.filter(({ state, pid }) => state === "failed" || (state === "backoff" && pid === null));
  if (json) printJson({ workers, notices, errors: started.errors });
  else if (workers.length === 0) say("The supervisor is up. No lane starts by itself; a message starts one.");
  else printLanes(workers.map((worker) => (failed.includes(worker) ? { ...worker, reason: null } : worker)));
  for (const notice of [...notices, ...errors]) say(notice);
  for (const { id, reason } of failed) say(`${id} did not start: ${reason?.replaceAll("\n", "\n    ")}`);
  return failed.length + errors.length > 0 ? Code.failed : undefined;
}
