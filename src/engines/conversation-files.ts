// Where each engine keeps what a backup must hold.
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { AGENT_HOME, ATTACHMENTS, DRAFT, LANES, PRIVATE, SESSIONS, TRANSCRIPT } from "../system/state-files.ts";

/** Within a lane's folder. An agent's own folder holds its login too, so only its transcripts are named. */
const CONVERSATION_FOLDERS = [
  ATTACHMENTS,
  ...["claude/projects", "codex/sessions", "codex/archived_sessions"].map((name) => join(SESSIONS, AGENT_HOME, name)),
];
/** The last is a `command` lane's record of what it has pasted. */
const CONVERSATION_FILES = [DRAFT, join(PRIVATE, "pasted.json")];

/** Whether a path within the state folder is one that a backup holds beside the database. */
export function isConversationFile(path: string): boolean {
  const [top, , ...rest] = path.split("/");
  const inLane = rest.join("/");
  if (top !== LANES || path.split("/").includes("..")) return false;
  if (dirname(inLane) === SESSIONS) return TRANSCRIPT.test(basename(inLane));
  return CONVERSATION_FILES.includes(inLane) || CONVERSATION_FOLDERS.some((folder) => inLane.startsWith(`${folder}/`));
}

/** The regular files in a folder of `base`, as paths from `base`. No link is followed. */
function filesIn(base: string, folder: string, deep = false): string[] {
  const entries = existsSync(join(base, folder)) ? readdirSync(join(base, folder), { withFileTypes: true }) : [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isFile() ? path : deep && entry.isDirectory() ? filesIn(base, path, true) : [];
  });
}

const laneFoldersIn = (stateFolder: string): string[] =>
  (existsSync(join(stateFolder, LANES)) ? readdirSync(join(stateFolder, LANES)) : [])
    .map((name) => join(LANES, name))
    .filter((lane) => statSync(join(stateFolder, lane), { throwIfNoEntry: false })?.isDirectory());

/** All that the lanes keep and that can't be made again, as paths within the state folder. */
export const conversationFiles = (stateFolder: string): string[] =>
  laneFoldersIn(stateFolder)
    .flatMap((lane) => [
      ...[".", SESSIONS, PRIVATE].flatMap((folder) => filesIn(stateFolder, join(lane, folder))),
      ...CONVERSATION_FOLDERS.flatMap((folder) => filesIn(stateFolder, join(lane, folder), true)),
    ])
    .filter(isConversationFile);

/** The conversation that each lane wrote to last. On Claude and Codex it is known by its journal. */
export const latestTranscripts = (stateFolder: string): { lane: string; transcript: string; writtenAt: number }[] =>
  laneFoldersIn(stateFolder).flatMap((folder) =>
    filesIn(stateFolder, join(folder, SESSIONS))
      .filter((path) => isConversationFile(path) && /\.(jsonl|journal)$/.test(path))
      .map((path) => ({
        lane: basename(folder),
        transcript: basename(path).replace(/\.\w+\.journal$/, ""),
        writtenAt: statSync(join(stateFolder, path)).mtimeMs,
      }))
      .sort((a, b) => b.writtenAt - a.writtenAt)
      .slice(0, 1),
  );

/** Codex's databases of what its transcripts hold. It makes them again, and would trust them over a restored one. */
export const agentIndexes = (stateFolder: string): string[] =>
  laneFoldersIn(stateFolder)
    .flatMap((lane) => filesIn(stateFolder, join(lane, SESSIONS, AGENT_HOME, "codex")))
    .filter((path) => /\.sqlite(-wal|-shm)?$/.test(path));
