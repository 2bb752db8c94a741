// Where a fleet keeps its files and sockets.
import { createHash, randomBytes } from "node:crypto";
import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Manifest } from "../../manifest/types.ts";
import type { Address } from "../../protocol/address.ts";
import { loginRecordPath } from "../../sandbox/secret-paths.ts";
import { bundlePath } from "../../system/build.ts";
import { errnoOf, Failure } from "../../system/failure.ts";
import { recordMade, removeMountPoints } from "../../system/ledger.ts";
import { makePrivateFolder } from "../../system/private-folder.ts";
import type { ProcessId } from "../../system/processes.ts";
import { addressPath, controlFolder } from "../../system/project.ts";
import { replaceFile } from "../../system/replace-file.ts";
import { DATABASE, ERROR_LOG, LANES, lastStateFolder, stateMemoPath } from "../../system/state-files.ts";
import { tmuxConfigText, VIEW_SIGNAL } from "../../tmux/config.ts";

/** The limit on macOS; Linux allows 107. Node cuts a longer path short without a word. */
const LONGEST_SOCKET_PATH = 103;

export const projectHash = (root: string): string => createHash("sha256").update(root).digest("hex").slice(0, 12);

export const lastGoodPath = (root: string): string => join(controlFolder(root), "last-good.jsonc");

/** The variables from `up` that are no secret. Unlike its saved environment, they outlast a reboot. */
export const variablesPath = (root: string): string => join(controlFolder(root), "variables.json");

/** The paths that follow from an address. What holds secrets is beside the socket, outside the project. */
export function placeOf(address: Address) {
  const stateFolder = join(address.root, ".pi", address.stateFolder);
  const runFolder = dirname(address.socket);
  return {
    ...address,
    stateFolder,
    runFolder,
    /** Holds the run folder of each of this user's fleets. */
    sockets: dirname(dirname(runFolder)),
    database: join(stateFolder, DATABASE),
    log: join(stateFolder, ERROR_LOG),
    tmuxSocket: join(runFolder, "tmux.sock"),
    viewSignal: join(runFolder, `tmux.sock${VIEW_SIGNAL}`),
    tmuxConfig: join(runFolder, "tmux.conf"),
    savedEnvironment: join(runFolder, "environment.json"),
    laneFolder: (worker: string) => join(stateFolder, LANES, worker),
  };
}

export type Place = ReturnType<typeof placeOf>;

export function newAddress(root: string, { placement }: Manifest, keeper: ProcessId): Address {
  const under = (temp: string) =>
    join(temp, `orchestrator-${process.getuid?.()}`, projectHash(root), placement.socketFolder, "control.sock");
  const preferred = under(tmpdir());
  const socket = Buffer.byteLength(preferred) <= LONGEST_SOCKET_PATH ? preferred : under("/tmp");
  const { stateFolder, tmuxSession } = placement;
  return { root, socket, token: randomBytes(32).toString("hex"), keeper, stateFolder, tmuxSession };
}

/** Leaves a file alone that is right already, so that a restart needs no room on the disk. */
function ensureFile(path: string, text: string): void {
  if (!existsSync(path) || readFileSync(path, "utf8") !== text) replaceFile(path, text);
}

export const publishAddress = (address: Address): void =>
  ensureFile(addressPath(address.root), JSON.stringify(address));

/** When controlPlaneDir has changed since the last run, the state moves with it. */
export function makeStateFolder({ root, stateFolder }: Address): void {
  const earlier = lastStateFolder(root);
  const inProject = (name: string) => join(root, ".pi", name);
  if (earlier && existsSync(inProject(earlier)) && !existsSync(inProject(stateFolder))) {
    renameSync(inProject(earlier), inProject(stateFolder));
  }
  makePrivateFolder(inProject(stateFolder));
  if (earlier !== stateFolder) replaceFile(stateMemoPath(root), stateFolder);
}

export function makeRunFolder({ root, runFolder, sockets: top, tmuxConfig }: Place): void {
  // Anyone can create names in the temporary folder, so ours is checked before anything goes into it.
  mkdirSync(top, { recursive: true, mode: 0o700 });
  const found = lstatSync(top);
  if (!found.isDirectory() || found.uid !== process.getuid?.() || (found.mode & 0o077) !== 0) {
    throw new Failure(`${top} must be a folder of your own with mode 0700. Remove it, or set TMPDIR to another place.`);
  }
  mkdirSync(runFolder, { recursive: true, mode: 0o700 });
  ensureFile(tmuxConfig, tmuxConfigText([process.execPath, bundlePath("cli.cjs"), "-C", root, "status", "--watch"]));
}

/** Removes all that says that the fleet is up. */
export function vacate({ root, runFolder }: Place): void {
  removeMountPoints(root);
  rmSync(dirname(runFolder), { recursive: true, force: true });
  for (const pathOf of [lastGoodPath, variablesPath, loginRecordPath, addressPath])
    rmSync(pathOf(root), { force: true });
}

/** Creates a missing folder for an agent to work in, and notes it for `clean`. Says whether it was missing. */
export function makeWorkspace(root: string, cwd: string): boolean {
  const missing: string[] = [];
  for (let folder = cwd; !existsSync(folder); folder = dirname(folder)) missing.push(folder);
  try {
    mkdirSync(cwd, { recursive: true });
  } catch (error) {
    const why = errnoOf(error) === "EEXIST" ? "is a file, not a folder" : `can't be created (${errnoOf(error)})`;
    throw new Failure(`Its cwd ${cwd} ${why}.`);
  }
  if (missing.length > 0) recordMade(root, missing);
  return missing.length > 0;
}
