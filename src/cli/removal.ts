// What the commands that delete share: listing what goes, and asking.
import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { runJob } from "../maintenance/run-job.ts";
import type { History } from "../store/forget.ts";
import type { Inventory } from "../store/reset.ts";
import { badInput, Failure } from "../system/failure.ts";
import { DATABASE, lastStateFolder, SESSIONS } from "../system/state-files.ts";
import { plural } from "../system/text.ts";
import { say } from "./output.ts";
import { canAsk, confirm } from "./terminal.ts";

const MAX_MEMORIES_LISTED = 50;

export const AUTOMATIC_COPIES = "the automatic copies of the database, and any state that `restore` has kept aside";

export interface RemovalOptions {
  yes?: boolean;
  json?: boolean;
}

/** Paths from the project root, with a folder's many transcripts as one line. */
export function describePaths(root: string, paths: string[]): string[] {
  const shown = paths.map((path) => (path.startsWith(`${root}/`) ? relative(root, path) : path));
  const isTranscript = (path: string) => path.endsWith(".jsonl") && basename(dirname(path)) === SESSIONS;
  const transcripts = shown.filter(isTranscript).map(dirname);
  const count = (folder: string) => transcripts.filter((other) => other === folder).length;
  return [
    ...shown.filter((path) => !isTranscript(path)),
    ...[...new Set(transcripts)].map((folder) => `${folder}: ${plural(count(folder), "conversation")}`),
  ];
}

export function describeHistory({ messages, open, reports, schedules }: History): string {
  const unfinished = open > 0 ? ` (${open} not finished)` : "";
  return `${plural(messages, "message")}${unfinished}, ${plural(reports, "report")}, ${plural(schedules, "added schedule")}`;
}

/** All of the database but its usage and memories. */
export const describeRecords = ({ history }: Inventory): string[] => [
  `${history ? describeHistory(history) : "all messages, reports and added schedules"}, all events and cached replies`,
  "your answers on trusting folders",
];

export function describeMemories({ memories, problem }: Inventory): string[] {
  if (!memories) return [`all memories, which can't be listed: ${DATABASE} can't be read, since ${problem}`];
  const { current, earlierTexts } = memories;
  if (current.length + earlierTexts === 0) return [];
  const unlisted = current.length - MAX_MEMORIES_LISTED;
  return [
    `${current.length} ${current.length === 1 ? "memory" : "memories"} and ${plural(earlierTexts, "earlier text")}`,
    ...current.slice(0, MAX_MEMORIES_LISTED).map(({ id, excerpt }) => `  ${id}: ${excerpt}`),
    ...(unlisted > 0 ? [`  and ${unlisted} older ones`] : []),
  ];
}

/** Resolves only if the user agrees. `notes` say what else happens, and what stays. */
export async function approveRemoval(items: string[], { yes }: RemovalOptions, ...notes: string[]): Promise<void> {
  say(["This deletes:", ...items.map((item) => `  ${item}`), ...notes].join("\n"));
  if (yes) return;
  if (!canAsk()) throw badInput("Nothing was deleted: there is no terminal to ask on. Add --yes.");
  if (!(await confirm("Go ahead?"))) throw new Failure("Nothing was deleted.");
}

/** Lanes work on while the question is open. Asks again about what they have added to the list. */
export async function approveAdditions(before: string[], now: string[], options: RemovalOptions): Promise<void> {
  const approved = new Set(before);
  const added = now.filter((item) => !approved.has(item));
  if (added.length > 0) await approveRemoval(added, options, "That has come since the first list.");
}

export function stateFolderOf(root: string): string | undefined {
  const name = lastStateFolder(root);
  return name && existsSync(join(root, ".pi", name)) ? join(root, ".pi", name) : undefined;
}

/** Nothing if there is no database. */
export const inventoryIn = async (stateFolder: string | undefined): Promise<Inventory | undefined> =>
  stateFolder ? runJob("inventory", stateFolder) : undefined;
