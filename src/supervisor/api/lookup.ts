// Turns names from a request into workers and messages, or into an error that helps.
import { addressees } from "../../manifest/roster.ts";
import type { Worker } from "../../manifest/types.ts";
import { tooLargeFor } from "../../policy/context-fit.ts";
import { isOpen, type MessageRow } from "../../store/messages.ts";
import { badInput } from "../../system/failure.ts";
import { nearNames } from "../../system/near-names.ts";
import { excerpt } from "../../system/text.ts";
import type { Fleet } from "../fleet.ts";
import type { Supervisor } from "../supervisor.ts";
import { MAIN } from "../wording.ts";

function unknownWorker({ manifest }: Fleet, name: string): Error {
  const ids = addressees(manifest)
    .filter(({ enabled }) => enabled)
    .map(({ id }) => id);
  const near = nearNames(name, ids);
  const hint =
    near.length > 0 ? `Did you mean ${near.join(" or ")}?` : `The workers are: ${excerpt(ids.join(", "), 300)}`;
  return badInput(`There is no worker "${excerpt(name, 80)}". ${hint}`);
}

/** Refuses a worker that another machine runs. */
export function checkHere(worker: Worker | undefined): void {
  if (worker?.host) throw badInput(`${worker.id} runs on the host ${worker.host}. Give this command there.`);
}

export function checkNoPool(fleet: Fleet, name: string): void {
  const far = fleet.manifest.far.filter(({ pool }) => pool === name).map(({ id }) => id);
  const lanes = fleet.pools.get(name) ? fleet.pools.lanes(name) : far;
  if (lanes.length > 0) throw badInput(`${name} is a pool. Name one of its lanes: ${excerpt(lanes.join(", "), 300)}`);
}

/** Any lane that there is or was: a removed worker still has its queue and history. */
export function knownLane(fleet: Fleet, name: string): string {
  checkHere(fleet.addressee(name));
  checkNoPool(fleet, name);
  if (fleet.worker(name) || fleet.ids().includes(name)) return name;
  throw unknownWorker(fleet, name);
}

/** The names under which the mail and history of a lane, a pool or `main` are kept. */
export function recordsOf(fleet: Fleet, name: string): string[] {
  if (fleet.pools.get(name)) return [name, ...fleet.pools.lanes(name)];
  const far = fleet.manifest.far.filter(({ id, pool }) => id === name || pool === name);
  if (far.length > 0) return far.map(({ id }) => id);
  return [name === MAIN || fleet.hasMail(name) ? name : knownLane(fleet, name)];
}

/** A lane's worker, or a pool. */
export function enabledWorker(supervisor: Supervisor, name: string): Worker {
  const { fleet } = supervisor;
  // It may have been saved an instant ago, ahead of the watcher.
  if (!fleet.addressee(name)?.enabled && supervisor.configuration.isOutdated()) supervisor.reload();
  const worker = fleet.addressee(name);
  if (!worker) throw unknownWorker(fleet, name);
  if (worker.lineage)
    throw badInput(`${name} is a subagent, which does one task for ${worker.lineage.parent}. It takes no other.`);
  if (!worker.enabled) throw badInput(`The worker ${name} is disabled. Set its "enabled" to true in .pi/claw.jsonc.`);
  return worker;
}

export function knownMessage({ store }: Fleet, id: string): MessageRow {
  const message = store.messages.get(id);
  if (!message) throw badInput(`There is no message "${excerpt(id, 80)}". \`orchestrator queue --all\` lists them.`);
  return message;
}

/** Refuses what surely can't fit. Where the window is not known yet, the lane makes the same check. */
export function checkFits(fleet: Fleet, { id, model }: Worker, text: string): void {
  const declared = model.kind === "endpoints" ? model.endpoints[0]?.contextWindow : undefined;
  const window = declared ?? fleet.links.get(id)?.activity?.contextWindow;
  const problem = window ? tooLargeFor(window, text) : undefined;
  if (problem) throw badInput(`Not sent to ${id}. ${problem}`);
}

/** What a message waits on, other than work. */
export function waitingOn(fleet: Fleet, message: Pick<MessageRow, "state" | "recipient">): string | null {
  if (message.state === "held")
    return `mail to ${message.recipient} is held: ${fleet.standings.heldReason(message.recipient)}`;
  return isOpen(message) ? fleet.obstacle(message.recipient) : null;
}

/** As `expandNames`, for this machine's lanes, with those of each pool in its place. */
export function laneNames(fleet: Fleet, names: string[]): string[] {
  const expanded = expandNames(fleet, names, []);
  for (const name of expanded) checkHere(fleet.addressee(name));
  return [...new Set(expanded.flatMap((name) => fleet.pools.lanes(name)))];
}

/** Names as people give them: each once, with `a,b` and `@all` spelt out. */
export function expandNames({ manifest }: Fleet, names: string[], far = manifest.far): string[] {
  const isLane = ({ id, enabled, lineage }: Worker) => enabled && !lineage && !far.some(({ pool }) => pool === id);
  const everyone = () => [...manifest.workers, ...far].filter(isLane).map(({ id }) => id);
  const single = names.flatMap((name) => name.split(",")).flatMap((name) => name.trim() || []);
  return [...new Set(single.flatMap((name) => (name === "@all" ? everyone() : name)))];
}
