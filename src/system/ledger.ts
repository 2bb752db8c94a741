// The files and folders that we made in a project, so that `clean --full` removes those and nothing else.
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, lstatSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { basename, join, relative, resolve, sep } from "node:path";
import { makePrivateFolder } from "./private-folder.ts";
import { controlFolder } from "./project.ts";

export interface Made {
  /** Absolute. */
  path: string;
  kind: "file" | "folder";
  /** A file no longer holds what we wrote. Never true of a folder. */
  edited: boolean;
}

/** One entry a line, only ever appended, so that two processes can't lose each other's. */
export const ledgerPath = (root: string): string => join(controlFolder(root), "made.jsonl");

const FOLDER = "folder";

/** A file's hash, or `FOLDER`. Nothing for what is gone, outside the project, or reached through a symlink. */
function fingerprint(root: string, name: string): string | undefined {
  try {
    const top = realpathSync(root);
    const path = resolve(top, name);
    if (!path.startsWith(join(top, sep)) || realpathSync(path) !== path) return undefined;
    const stats = lstatSync(path);
    if (stats.isDirectory()) return FOLDER;
    return stats.isFile() ? createHash("sha256").update(readFileSync(path)).digest("hex") : undefined;
  } catch {
    return undefined;
  }
}

/** Call it just after creating `paths`. Those outside the project are not noted. */
export function recordMade(root: string, paths: string[]): void {
  const lines = paths.flatMap((path) => {
    const name = relative(root, resolve(root, path));
    const print = fingerprint(root, name);
    return print ? JSON.stringify([name, print]) : [];
  });
  if (lines.length === 0) return;
  makePrivateFolder(controlFolder(root));
  // The first line break ends any line that a full disk cut short.
  appendFileSync(ledgerPath(root), `\n${lines.join("\n")}\n`, { mode: 0o600 });
}

/** A damaged line is skipped: what it named is then taken for the user's. */
function entriesIn(line: string): [name: string, print: string][] {
  try {
    const [name, print] = JSON.parse(line);
    return typeof name === "string" && typeof print === "string" ? [[name, print]] : [];
  } catch {
    return [];
  }
}

/** What we made and is still there, with each folder after all that is in it. */
export function madeIn(root: string): Made[] {
  if (!existsSync(ledgerPath(root))) return [];
  const noted = new Map(readFileSync(ledgerPath(root), "utf8").split("\n").flatMap(entriesIn));
  const made = [...noted].flatMap(([name, then]): Made[] => {
    const now = fingerprint(root, name);
    if (!now || (now === FOLDER) !== (then === FOLDER)) return [];
    return [{ path: resolve(root, name), kind: now === FOLDER ? "folder" : "file", edited: now !== then }];
  });
  return made.sort((a, b) => (a.path < b.path ? 1 : -1));
}

/** Removes the files that the sandbox puts into repositories. No sandbox may be running. */
export function removeMountPoints(root: string): void {
  for (const { path, edited } of madeIn(root))
    if (basename(path) === "commondir" && !edited) rmSync(path, { force: true });
}
