// What `wipe` and `clean` share: listing what goes, asking, and deleting only what is ours.
import { existsSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { badInput, Failure } from "../system/failure.ts";
import { lastStateFolder, SESSIONS, stateFiles } from "../system/state-files.ts";
import { plural } from "../system/text.ts";
import { say } from "./output.ts";
import { canAsk, confirm } from "./terminal.ts";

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

/** Resolves only if the person agrees. */
export async function approveRemoval(items: string[], { yes }: RemovalOptions): Promise<void> {
  say(["This deletes:", ...items.map((item) => `  ${item}`)].join("\n"));
  if (yes) return;
  if (!canAsk()) throw badInput("Nothing was deleted: there is no terminal to ask on. Add --yes.");
  if (!(await confirm("Go ahead?"))) throw new Failure("Nothing was deleted.");
}

export function removeIfEmpty(folder: string): void {
  if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
}

/** Removes a folder of ours if all that is left in it is the file that hides it from git. */
export function removePrivateFolder(folder: string): void {
  if (existsSync(folder) && readdirSync(folder).join() === ".gitignore") rmSync(join(folder, ".gitignore"));
  removeIfEmpty(folder);
}

function stateFolderOf(root: string): string | undefined {
  const name = lastStateFolder(root);
  return name && existsSync(join(root, ".pi", name)) ? join(root, ".pi", name) : undefined;
}

export function listState(root: string): string[] {
  const folder = stateFolderOf(root);
  return folder ? stateFiles(folder).files : [];
}

/** The fleet must be down. Gives the files that went. */
export function removeState(root: string): string[] {
  const folder = stateFolderOf(root);
  if (!folder) return [];
  const { files, folders } = stateFiles(folder);
  for (const file of files) rmSync(file, { recursive: true, force: true });
  for (const inner of folders) removeIfEmpty(inner);
  removePrivateFolder(folder);
  return files;
}
