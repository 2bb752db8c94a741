import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { errnoOf, Failure } from "./failure.ts";
import { identify, isRunning } from "./processes.ts";

/** Pi and `node:sqlite` need this much. */
const OLDEST = { major: 22, minor: 19 };
const NEEDED = `Node ${OLDEST.major}.${OLDEST.minor} or newer`;
const CONDA_PACKAGE = "nodejs=24";
const LOCK_PAUSE_MS = 100;

/**
 * The absolute path of a Node that can run the supervisor and lanes. The first call on a machine with an old Node may
 * block while one is installed. Throws a `Failure` that says what to install.
 */
export function findNode(): string {
  if (isNewEnough(process.versions.node)) return process.execPath;
  if (process.env.ORCHESTRATOR_NODE) return checked(process.env.ORCHESTRATOR_NODE);
  const prefix = cachedPrefix();
  return existsSync(nodeIn(prefix)) ? nodeIn(prefix) : install(prefix);
}

function isNewEnough(version: string): boolean {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return major > OLDEST.major || (major === OLDEST.major && minor >= OLDEST.minor);
}

function checked(node: string): string {
  const ask = (...args: string[]) => spawnSync(node, args, { encoding: "utf8", timeout: 10_000 }).stdout?.trim() ?? "";
  // `--version` answers without starting V8, in a third of the time that a script takes.
  const version = /^v(\d+\.\d+\.\d+)/.exec(ask("--version"))?.[1];
  if (version && isNewEnough(version)) return isAbsolute(node) ? node : ask("--print", "process.execPath");
  const found = version ? `is Node ${version}` : "does not run as Node";
  throw new Failure(`ORCHESTRATOR_NODE is ${node}, which ${found}. Set it to the path of ${NEEDED}, or unset it.`);
}

function cachedPrefix(): string {
  const cache = process.env.XDG_CACHE_HOME;
  return join(cache && isAbsolute(cache) ? cache : join(homedir(), ".cache"), "orchestrator", "node-24");
}

const nodeIn = (prefix: string): string => join(prefix, "bin", "node");

function install(prefix: string): string {
  const advice = `Install ${NEEDED}, and put it on PATH or name it in ORCHESTRATOR_NODE.`;
  if (spawnSync("micromamba", ["--version"]).error) {
    throw new Failure(`Node ${process.versions.node} is too old to run lanes. ${advice}`);
  }
  mkdirSync(dirname(prefix), { recursive: true });
  const lock = `${prefix}.lock`;
  takeLock(lock);
  try {
    const problem = existsSync(nodeIn(prefix)) ? undefined : download(prefix);
    if (problem) throw new Failure(`micromamba could not install ${CONDA_PACKAGE} (${problem}). ${advice}`);
    return nodeIn(prefix);
  } finally {
    rmSync(lock, { force: true });
  }
}

/** The prefix appears by a rename, so it is whole or absent wherever this is cut off. Returns what went wrong. */
function download(prefix: string): string | undefined {
  process.stderr.write(`Lanes need ${NEEDED}: installing conda-forge's ${CONDA_PACKAGE} into ${prefix}, once.\n`);
  removeAbandonedDownloads(prefix);
  const partial = `${prefix}.partial-${process.pid}`;
  const place = ["--prefix", partial, "--relocate-prefix", prefix];
  const source = ["--override-channels", "--channel", "conda-forge", CONDA_PACKAGE];
  const { status, stderr } = spawnSync("micromamba", ["create", "--yes", "--quiet", ...place, ...source], {
    encoding: "utf8",
    stdio: ["ignore", "ignore", "pipe"],
  });
  try {
    if (existsSync(nodeIn(prefix))) return undefined;
    if (status !== 0) return stderr.trim().split("\n").at(-1) || "it was stopped";
    rmSync(prefix, { recursive: true, force: true });
    renameSync(partial, prefix);
    return undefined;
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

function removeAbandonedDownloads(prefix: string): void {
  const start = `${basename(prefix)}.partial-`;
  for (const name of readdirSync(dirname(prefix))) {
    const owner = name.startsWith(start) ? Number(name.slice(start.length)) : undefined;
    if (owner && (owner === process.pid || !identify(owner))) {
      rmSync(join(dirname(prefix), name), { recursive: true, force: true, maxRetries: 5 });
    }
  }
}

/**
 * The lock is a symlink that names its holder, so a dead holder's lock is broken. Two who break it at once may both
 * download, which costs time and harms nothing.
 */
function takeLock(lock: string): void {
  for (;;) {
    try {
      symlinkSync(JSON.stringify(identify(process.pid)), lock);
      return;
    } catch (error) {
      if (errnoOf(error) !== "EEXIST") throw error;
    }
    const holder = readLock(lock);
    if (!holder) continue;
    if (isRunning(JSON.parse(holder))) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LOCK_PAUSE_MS);
    else if (readLock(lock) === holder) rmSync(lock, { force: true });
  }
}

function readLock(lock: string): string | undefined {
  try {
    return readlinkSync(lock);
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
