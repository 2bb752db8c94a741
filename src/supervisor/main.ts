// The supervisor's process. The keeper runs it as: supervisor.cjs <root> <mode>.

import { localAgents } from "../manifest/roster.ts";
import { type Address, readAddress } from "../protocol/address.ts";
import { EXIT_FOR_GOOD, type StartMode, type StartReport } from "../protocol/keeper.ts";
import { pathBeyond } from "../sandbox/fleet-path.ts";
import { DamagedDatabase, namedFailure, StorageFailure } from "../store/database.ts";
import { takeLock } from "../store/lock.ts";
import { Code, Failure } from "../system/failure.ts";
import { makePrivateFolder } from "../system/private-folder.ts";
import { identify, signal } from "../system/processes.ts";
import { controlFolder, lockPath } from "../system/project.ts";
import { explainError } from "../system/storage-error.ts";
import { prepareDatabase } from "./copies.ts";
import { ErrorLog } from "./log.ts";
import { type Loaded, load, loadLastGood } from "./setup/loading.ts";
import { makeStateFolder, newAddress, placeOf, publishAddress } from "./setup/place.ts";
import { Supervisor } from "./supervisor.ts";
import { abandonFleet, tmuxAt } from "./teardown.ts";

const keeper = identify(process.ppid) ?? { pid: process.ppid, started: "" };

/** Whether the keeper has started this supervisor by itself, so that nobody is there to read its report. */
const isRestart = (earlier: Address | undefined): earlier is Address =>
  earlier?.keeper.pid === keeper.pid && earlier.keeper.started === keeper.started;

function report(outcome: StartReport): void {
  process.stdout.write(`${JSON.stringify(outcome)}\n`);
}

/** A fleet that is up goes on with what it had, and takes the saved manifest as a reload. */
function initialConfiguration(root: string, earlier: Address | undefined, keepEnvironment: boolean): Loaded {
  return (earlier && loadLastGood(placeOf(earlier), keepEnvironment)) ?? load(root, process.env);
}

/** Lanes may outlive a database, and `down` must end them all the same. */
async function closeDamaged(earlier: Address, { manifest }: Loaded): Promise<void> {
  // It may be about to start another supervisor.
  signal(earlier.keeper, "SIGTERM");
  const place = placeOf(earlier);
  const PATH = pathBeyond(localAgents(manifest), process.env);
  await abandonFleet(
    place,
    tmuxAt(place, () => ({ ...process.env, PATH })),
  );
}

async function main(root: string, mode: StartMode): Promise<StartReport> {
  // Before anything is created: a broken manifest starts nothing.
  const fresh = readAddress(root) ? undefined : load(root, process.env);
  makePrivateFolder(controlFolder(root));
  if (!takeLock(lockPath(root))) return { outcome: "locked" };

  const earlier = readAddress(root);
  const loaded =
    (!earlier && fresh) ||
    initialConfiguration(root, earlier, isRestart(earlier) || mode === "adopt" || mode === "close");
  const address = earlier ? { ...earlier, keeper } : newAddress(root, loaded.manifest, keeper);
  makeStateFolder(address);
  const place = placeOf(address);
  try {
    prepareDatabase(place.stateFolder);
    const supervisor = new Supervisor(place, loaded);
    process.on("uncaughtException", (error) => void supervisor.log.write(error).then(() => process.exit(1)));
    supervisor.runs.open(earlier ? undefined : mode === "lend");
    supervisor.start({ closing: mode === "close" });
  } catch (thrown) {
    const error = namedFailure(place.database, thrown, "read");
    if (!(mode === "close" && earlier && error instanceof StorageFailure)) throw error;
    await closeDamaged(earlier, loaded);
    // After the report.
    setImmediate(() => process.exit(0));
    return { outcome: "started" };
  }
  publishAddress(address);
  return { outcome: "started" };
}

// Whoever started the keeper has usually left.
process.stdout.on("error", () => {});
const [, , root = "", mode] = process.argv;
main(root, mode as StartMode).then(report, async (error) => {
  report({
    outcome: "refused",
    message: explainError(error),
    code: error instanceof Failure ? error.code : Code.failed,
  });
  const address = readAddress(root);
  if (!isRestart(address)) process.exit(EXIT_FOR_GOOD);
  await new ErrorLog(placeOf(address).log).write(error);
  // Another cause may pass, as a full disk does, and the keeper tries again.
  process.exit(error instanceof DamagedDatabase ? EXIT_FOR_GOOD : 1);
});
