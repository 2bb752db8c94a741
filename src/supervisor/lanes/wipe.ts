// `wipe <worker>`: deletes all that one lane and its subagents were sent and have said.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { PersonResults } from "../../protocol/methods.ts";
import { Topic } from "../../store/changes.ts";
import { descendantsOf, forgetLane, historyOf } from "../../store/forget.ts";
import { Failure } from "../../system/failure.ts";
import { finishAll, removeIfEmpty, removePaths } from "../../system/remove.ts";
import { LANES, laneFiles, logFiles, SESSIONS } from "../../system/state-files.ts";
import { change, goingDown } from "../api/change.ts";
import { override } from "../api/starting.ts";
import { checkErasable, eraseDeleted } from "../erase.ts";
import type { Supervisor } from "../supervisor.ts";
import { MAIN, PERSON } from "../wording.ts";
import { isSubagentId } from "./subagents.ts";

type Wiped = PersonResults["wipe"];

/** At any depth, living or ended. The lanes of `run` stand in for the main agent, and count as its own. */
function subagentsOf({ store, fleet, place }: Supervisor, id: string): string[] {
  const recorded = descendantsOf(store, id === MAIN ? [MAIN, PERSON] : [id]);
  // A wipe that could not delete a folder has left it with no task on record.
  const [lanes, known] = [join(place.stateFolder, LANES), new Set(fleet.ids())];
  const isLeftOver = (name: string) =>
    (isSubagentId(name, id) || (id === MAIN && isSubagentId(name, "run"))) &&
    !known.has(name) &&
    store.messages.total(name) === 0;
  return [...recorded, ...(existsSync(lanes) ? readdirSync(lanes).filter(isLeftOver) : [])];
}

const filesOf = ({ place }: Supervisor, lanes: string[]): string[] =>
  lanes.flatMap((lane) => laneFiles(place.laneFolder(lane)));

/** What a wipe would delete now. */
export function planWipe(supervisor: Supervisor, id: string): Wiped {
  const subagents = subagentsOf(supervisor, id);
  const lanes = [id, ...subagents];
  const paths = [...filesOf(supervisor, lanes), ...logFiles(supervisor.place.stateFolder)];
  return { ...historyOf(supervisor.store, lanes), subagents, paths };
}

/** A lane may start a subagent as it is being stopped, and the user may start the lane again. */
async function stopFamily(supervisor: Supervisor, id: string): Promise<void> {
  const { fleet } = supervisor;
  const living = () => subagentsOf(supervisor, id).filter((lane) => fleet.worker(lane) || fleet.lane(lane).process);
  const family = () => (id === MAIN ? living() : [id, ...living()]);
  do await supervisor.stop(family(), "down");
  while (family().some((lane) => fleet.lane(lane).process));
}

function checkMainIsIdle({ chats, runs }: Supervisor): void {
  if (chats.size > 0) throw new Failure("A chat is open. Close it first.");
  if (runs.isBusy) throw new Failure("An `orchestrator run` is under way. Let it end first.");
}

/** A lane that ran is started again, even if some of its files can't be deleted. */
export async function wipeLane(supervisor: Supervisor, id: string): Promise<Wiped> {
  const { fleet, store, configuration, place } = supervisor;
  await checkErasable(supervisor);
  if (id === MAIN) checkMainIsIdle(supervisor);
  if (fleet.closing) throw goingDown();
  const { wanted } = fleet.lane(id);
  const flags = configuration.flags()[id];
  await stopFamily(supervisor, id);

  const wiped = planWipe(supervisor, id);
  const lanes = [id, ...wiped.subagents];
  const startAgain = () => {
    const known = fleet.worker(id);
    if (known && flags) override(supervisor, [known], undefined, flags);
    if (wanted === "up") fleet.start(id);
    else if (id !== MAIN) fleet.apply(id, { type: "wanted", wanted });
    // The subagents whose tasks are gone are looked at again.
    store.changes.announce(Topic.events);
  };
  const forget = () => {
    // Whoever waits for one of these is told.
    for (const message of lanes.flatMap((lane) => store.messages.open(lane))) {
      fleet.mail.cancel(message, `${id} was wiped.`);
    }
    for (const lane of lanes) forgetLane(store, lane);
  };
  const removeFolders = () => {
    for (const folder of wiped.subagents.map(place.laneFolder)) [join(folder, SESSIONS), folder].forEach(removeIfEmpty);
  };
  // No request is served between the first two steps, so no message is left without its attachments.
  await finishAll(
    () => removePaths(filesOf(supervisor, lanes)),
    () => change(fleet, forget),
    removeFolders,
    () => removePaths(logFiles(place.stateFolder)),
    () => eraseDeleted(supervisor),
    () => change(fleet, startAgain),
  );
  return wiped;
}
