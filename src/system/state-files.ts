// The names of all that we keep in the state folder. Deleting goes by these, so a file that a person put there stays.
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { controlFolder } from "./project.ts";

export const DATABASE = "state.db";
/** Where `wipe` writes the next database. */
export const DATABASE_DRAFT = `${DATABASE}.new`;
/** The database, and what SQLite keeps beside it. */
export const DATABASE_FILES = ["", "-wal", "-shm", "-journal"].map((suffix) => DATABASE + suffix);
/** Holds the automatic copies of the database, and what `restore` has replaced. */
export const COPIES = "copies";
export const ERROR_LOG = "supervisor.log";
/** The bare clone of `knowledge.remote`. */
export const MEMORY_CLONE = "memory.git";
/** Holds a copy of pi-clawa's memory database while that is read. */
export const MEMORY_IMPORT = "memory-import";
export const LANES = "lanes";
export const SESSIONS = "sessions";
/** In `SESSIONS`. What an agent that is a program of its own keeps for a lane, its transcripts among it. */
export const AGENT_HOME = "agent";
export const DRAFT = "draft.txt";
export const ATTACHMENTS = "attachments";
/** A lane's own temporary and home folders, and the settings that its commands see. */
export const PRIVATE = "private";

/** What Pi keeps in an agent folder by itself. */
const PI_OWN = ["auth.json", "auth.json.lock", "models-store.json", "mcp-auth.json", "mcp.log", "npm", "git", "tmp"];
/** These may quote its screen or a conversation. */
const PI_LOGS = ["crashes.json", "pi-debug.log", "pi-tui-crash.log"];

const within = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);
const entryAt = (path: string) => lstatSync(path, { throwIfNoEntry: false });
const existing = (folder: string, names: string[]): string[] =>
  names.map((name) => join(folder, name)).filter((path) => entryAt(path));

export const logFiles = (stateFolder: string): string[] => existing(stateFolder, [ERROR_LOG, `${ERROR_LOG}.1`]);

/** A transcript, its journal, its torn lines, or a draft that a crash has left. */
export const TRANSCRIPT = /^\d{4}-.*\.jsonl(\.\w+\.journal|\.\d+\.torn)?(\.\d+\.new)?$/;

/** A symlink in place of the lane's folder or its `sessions` is given itself, and nothing behind it. */
export function laneFiles(laneFolder: string): string[] {
  if (entryAt(laneFolder)?.isSymbolicLink()) return [laneFolder];
  const sessions = join(laneFolder, SESSIONS);
  const conversations = entryAt(sessions)?.isSymbolicLink()
    ? [sessions]
    : existing(sessions, [...within(sessions).filter((name) => TRANSCRIPT.test(name)), AGENT_HOME]);
  return [...conversations, ...existing(laneFolder, [ATTACHMENTS, DRAFT, PRIVATE, ...PI_OWN, ...PI_LOGS])];
}

/** The files, and the folders to remove afterwards if they are then empty, innermost first. */
export function stateFiles(stateFolder: string): { files: string[]; folders: string[] } {
  const lanes = readdirSync(stateFolder).includes(LANES)
    ? readdirSync(join(stateFolder, LANES), { withFileTypes: true }).filter((entry) => entry.isDirectory())
    : [];
  const laneFolders = lanes.map(({ name }) => join(stateFolder, LANES, name));
  const own = [...DATABASE_FILES, DATABASE_DRAFT, COPIES, ERROR_LOG, `${ERROR_LOG}.1`, MEMORY_CLONE, MEMORY_IMPORT];
  return {
    files: [...existing(stateFolder, own), ...laneFolders.flatMap(laneFiles)],
    folders: [...laneFolders.flatMap((folder) => [join(folder, SESSIONS), folder]), join(stateFolder, LANES)],
  };
}

export const stateMemoPath = (root: string): string => join(controlFolder(root), "state-folder");

/** The name of the state folder that the fleet last ran with. */
export function lastStateFolder(root: string): string | undefined {
  const name = existsSync(stateMemoPath(root)) ? readFileSync(stateMemoPath(root), "utf8") : "";
  return /^[\w-][\w.-]*$/.test(name) ? name : undefined;
}
