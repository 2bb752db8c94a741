// What `status` says of the fleet and of each lane.
import type { Flags, LaneFlags, Worker } from "../../manifest/types.ts";
import type { Status, WorkerStatus } from "../../protocol/methods.ts";
import { packageVersion } from "../../system/build.ts";
import { branchOf } from "../../worktree/names.ts";
import type { Fleet } from "../fleet.ts";
import { whyLaneUnconfined } from "../lanes/unconfined.ts";
import type { Supervisor } from "../supervisor.ts";
import { uncountedModels } from "./uncounted.ts";

function declaredModel({ model }: Worker): string | null {
  if (model.kind === "selector") return model.selector;
  const [first] = model.kind === "endpoints" ? model.endpoints : [];
  return first ? `${first.provider}/${first.id}` : null;
}

function typedFlags(stored: string | null): Flags | null {
  const { profile, values }: LaneFlags = stored ? JSON.parse(stored) : { values: [] };
  return profile === undefined && values.length === 0 ? null : { profile, values };
}

export function workerStatus(fleet: Fleet, id: string): WorkerStatus {
  const { messages, overview, lanes } = fleet.store;
  const today = overview.today(id);
  const [worker, lane, activity] = [fleet.worker(id), fleet.lane(id), fleet.links.get(id)?.activity];
  const { state, reason, since, needsPerson } = fleet.standing(id);
  const measured = worker?.worktree && fleet.store.worktrees.get(id).measured;
  return {
    id,
    pool: worker?.pool ?? null,
    host: fleet.manifest.cluster?.host ?? null,
    title: worker?.title ?? id,
    emoji: worker?.emoji ?? null,
    state,
    reason: [fleet.gate.note(id), reason].filter(Boolean).join("; ") || null,
    since: new Date(since).toISOString(),
    activitySince: new Date(fleet.standings.activeSince(id)).toISOString(),
    task: overview.task(id),
    needsPerson,
    unconfined: whyLaneUnconfined(worker, lane),
    pid: lane.process?.id?.pid ?? null,
    pane: lane.pane,
    cwd: worker?.cwd ?? null,
    branch: worker?.worktree ? branchOf(id) : null,
    into: measured?.into ?? null,
    change: measured?.change ?? null,
    model: activity?.model ?? (worker ? declaredModel(worker) : null),
    queued: messages.count(id, "queued") + (lane.process ? 0 : messages.count(id, "running")),
    held: messages.count(id, "held"),
    restarts: lane.restarts,
    contextPercent: activity?.contextPercent ?? null,
    tokensToday: today.tokens,
    costToday: today.cost,
    flags: typedFlags(lanes.get(id).flags),
  };
}

export const shownLanes = (fleet: Fleet): string[] =>
  fleet.ids().filter((id) => fleet.worker(id) || fleet.lane(id).process || (fleet.hasMail(id) && !fleet.addressee(id)));

export const ownLanes = (fleet: Fleet): WorkerStatus[] => shownLanes(fleet).map((id) => workerStatus(fleet, id));

export const ownPools = ({ manifest, store: { messages } }: Fleet): Status["pools"] =>
  manifest.pools.map(({ id }) => ({ id, queued: messages.count(id, "queued"), held: messages.count(id, "held") }));

export const allLanes = (fleet: Fleet): WorkerStatus[] => [...ownLanes(fleet), ...(fleet.far?.lanes() ?? [])];

/** Other machines' lanes are always among them. */
export function statusOf(supervisor: Supervisor, shown: string[]): Status {
  const { fleet, store, place, configuration } = supervisor;
  return {
    supervisor: { pid: process.pid, socket: place.socket, release: packageVersion() },
    tmux: { socket: place.tmuxSocket, session: place.tmuxSession },
    manifestError: configuration.error,
    notices: [
      ...[store.db.trouble, configuration.pendingMove()].filter((notice) => notice !== undefined),
      ...supervisor.parts.flatMap((part) => part.notices?.() ?? []),
    ],
    workers: [...shown.map((id) => workerStatus(fleet, id)), ...(fleet.far?.lanes() ?? [])],
    pools: [...ownPools(fleet), ...(fleet.far?.pools() ?? [])],
    uncounted: uncountedModels(supervisor),
  };
}
