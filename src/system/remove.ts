// Deletes files and folders whatever an agent has done to their modes.
import { randomUUID } from "node:crypto";
import { chmodSync, lstatSync, readdirSync, renameSync, rmdirSync, statSync, unlinkSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname } from "node:path";
import { errnoOf, Failure, messageOf } from "./failure.ts";

/** A folder this far below the top is moved up, since the system takes no path of unbounded length. */
const MAX_DEPTH_BYTES = 400;
const OWNER_RIGHTS = 0o700;

/** Paths are bytes, because a name need not be valid UTF-8. */
const inside = (folder: Buffer, name: Buffer | string): Buffer =>
  Buffer.concat([folder, Buffer.from("/"), Buffer.from(name)]);

function removeEntry(path: Buffer, top: Buffer, errors: unknown[]): void {
  try {
    const stats = lstatSync(path);
    if (!stats.isDirectory()) {
      unlinkSync(path);
      return;
    }
    if ((stats.mode & OWNER_RIGHTS) !== OWNER_RIGHTS) chmodSync(path, stats.mode | OWNER_RIGHTS);
    const folder = path.length - top.length > MAX_DEPTH_BYTES ? inside(top, randomUUID()) : path;
    if (folder !== path) renameSync(path, folder);
    for (const name of readdirSync(folder, "buffer")) removeEntry(inside(folder, name), top, errors);
    rmdirSync(folder);
  } catch (error) {
    if (errnoOf(error) !== "ENOENT") errors.push(error);
  }
}

/** A read-only folder of this user's is made writable for as long as `change` runs. */
function changeIn(folder: string, change: () => void): void {
  const stats = statSync(folder, { throwIfNoEntry: false });
  const locked = stats && stats.uid === process.getuid?.() && (stats.mode & OWNER_RIGHTS) !== OWNER_RIGHTS;
  if (locked) chmodSync(folder, stats.mode | OWNER_RIGHTS);
  try {
    change();
  } finally {
    if (locked) chmodSync(folder, stats.mode);
  }
}

/**
 * Deletes these paths with all that is in them. A symlink is deleted, never followed, and a missing path is no error.
 * What can't be deleted stops nothing else: the failure is thrown at the end.
 */
export function removePaths(paths: string[]): void {
  const left = paths.flatMap((path) => {
    const errors: unknown[] = [];
    try {
      changeIn(dirname(path), () => removeEntry(Buffer.from(path), Buffer.from(path), errors));
    } catch (error) {
      errors.push(error);
    }
    return errors.length > 0 ? `  ${path}: ${messageOf(errors[0])}` : [];
  });
  if (left.length === 0) return;
  throw new Failure(["These could not be deleted in full:", ...left, "Fix that, and try again."].join("\n"));
}

/** As `removePaths`, but it holds up the process only for what a plain removal leaves. */
export const removeInBackground = (path: string): Promise<void> =>
  rm(path, { recursive: true, force: true }).catch(() => removePaths([path]));

/** Leaves alone whatever is not an empty folder that may be deleted. */
export function removeIfEmpty(folder: string): void {
  try {
    if (readdirSync(folder).length === 0) changeIn(dirname(folder), () => rmdirSync(folder));
  } catch {
    // It holds nothing of ours, so nothing depends on its going.
  }
}

/** Removes a folder of ours if all that is left in it is the file that hides it from git. */
export function removePrivateFolder(folder: string): void {
  const isFolder = statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  if (isFolder && readdirSync(folder).join() === ".gitignore") removePaths([`${folder}/.gitignore`]);
  removeIfEmpty(folder);
}

/** Runs every step even if some fail, and then throws all their failures as one. */
export async function finishAll(...steps: (() => unknown)[]): Promise<void> {
  const failures: unknown[] = [];
  for (const step of steps) {
    try {
      await step();
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 1) throw new Failure(failures.map(messageOf).join("\n"));
  if (failures.length === 1) throw failures[0];
}
