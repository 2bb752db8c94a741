import { closeSync, constants, existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { chmod, copyFile, mkdir, open, realpath, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Worker } from "../../manifest/types.ts";
import { openExact } from "../../sandbox/exact.ts";
import { isConfined } from "../../sandbox/rules.ts";
import { isOwnScratch } from "../../sandbox/scratch.ts";
import { isSecret } from "../../sandbox/secret-paths.ts";
import { newId } from "../../store/ids.ts";
import type { MessageRow } from "../../store/messages.ts";
import { badInput, errnoOf, Failure, messageOf } from "../../system/failure.ts";
import { ATTACHMENTS } from "../../system/state-files.ts";
import { isOutOfSpace, storageProblem } from "../../system/storage-error.ts";
import type { Place } from "../setup/place.ts";

/** Gives the file's real path. */
async function check(place: Place, path: string, workers: Worker[]): Promise<string> {
  const found = await stat(path).catch((error: unknown) => {
    throw badInput(
      `Can't attach ${path}: ${errnoOf(error) === "ENOENT" ? "there is no such file" : messageOf(error)}.`,
    );
  });
  if (!found.isFile()) throw badInput(`Can't attach ${path}: it is not a regular file.`);
  const strict = workers.find(({ maxMediaSize }) => found.size > maxMediaSize);
  if (strict) {
    throw badInput(
      `Can't attach ${path}: it has ${found.size} bytes, and the maxMediaSize of ${strict.id} is ${strict.maxMediaSize}.`,
    );
  }
  const real = await realpath(path);
  const confined = workers.find(({ paths }) => isConfined(paths));
  const isDownload = workers.some(({ id }) => isOwnScratch(place.laneFolder(id), real));
  if (confined && !isDownload && isSecret(place.root, real)) {
    throw badInput(
      `Can't attach ${real === path ? path : `${path}, which leads to ${real}`}: it is among the keys, settings and ` +
        `state that ${confined.id} may not see. If you mean to share it, attach a copy.`,
    );
  }
  return real;
}

/** A symlink that an agent has made since the check leads nowhere. */
async function copyExact(real: string, to: string): Promise<void> {
  const file = openExact(real, constants.O_RDONLY);
  await writeDurably(to, `/dev/fd/${file}`).finally(() => closeSync(file));
}

/** From a path, or from bytes. */
export async function writeDurably(to: string, from: string | Buffer): Promise<void> {
  await mkdir(dirname(to), { recursive: true, mode: 0o700 });
  await (typeof from === "string" ? copyFile(from, to, constants.COPYFILE_FICLONE) : writeFile(to, from));
  await chmod(to, 0o600);
  // A new name is durable only once its folder is synced too.
  for (const path of [to, dirname(to), dirname(dirname(to))]) {
    const handle = await open(path, "r");
    await handle.sync().finally(() => handle.close());
  }
}

/** The lane or pool that has a pool's attachment: the pool, or a removed lane that had taken its message. */
function holderOf(place: Place, pool: string, file: string): string | undefined {
  const isReplica = (name: string) => name.replace(/-\d+$/, "") === pool;
  const has = (name: string) => existsSync(join(place.laneFolder(name), file));
  return has(pool)
    ? pool
    : readdirSync(dirname(place.laneFolder(pool)))
        .filter(isReplica)
        .findLast(has);
}

/** Their paths in the recipient's folder. Those of a pool's message are moved there, since a lane sees only its own. */
export function attachmentsOf(place: Place, { recipient, pool, files }: MessageRow): string[] {
  return JSON.parse(files ?? "[]").map((file: string) => {
    const path = join(place.laneFolder(recipient), file);
    try {
      const holder = existsSync(path) ? undefined : holderOf(place, pool ?? recipient, file);
      if (holder === undefined) return path;
      mkdirSync(dirname(dirname(path)), { recursive: true, mode: 0o700 });
      renameSync(dirname(join(place.laneFolder(holder), file)), dirname(path));
    } catch {
      // If it is missing, the lane fails the message with that cause.
    }
    return path;
  });
}

/** For `retry`. The attachments of an ended message are removed once newer ones need the room. */
export function requireAttachments(place: Place, { id, recipient, pool, files }: MessageRow): void {
  const isThere = (file: string) =>
    existsSync(join(place.laneFolder(recipient), file)) || holderOf(place, pool ?? recipient, file) !== undefined;
  const gone = (JSON.parse(files ?? "[]") as string[]).find((file) => !isThere(file));
  if (gone)
    throw badInput(
      `Message ${id} can't be retried: its attachment ${basename(gone)} is no longer kept. Send it again.`,
    );
}

/**
 * Copies files into each worker's lane folder, and calls `post` with their paths there. Copies that no message ends up
 * holding, after a failure or a repeated key, are removed again.
 */
export async function withAttachments(
  place: Place,
  workers: Worker[],
  files: string[],
  post: (copies: string[]) => Promise<MessageRow[]>,
): Promise<MessageRow[]> {
  const sources: string[] = [];
  for (const file of files) sources.push(await check(place, file, workers));
  // A folder for each, since two files may share a name.
  const names = files.map((file) => join(ATTACHMENTS, newId(), basename(file)));
  let posted: MessageRow[] = [];
  try {
    for (const { id } of workers) {
      for (const [index, file] of sources.entries()) {
        await copyExact(file, join(place.laneFolder(id), names[index] ?? "")).catch((error: unknown) => {
          const problem = isOutOfSpace(error) && storageProblem(place.laneFolder(id), error);
          throw new Failure(`${problem || `Can't keep a copy of ${file}: ${messageOf(error)}.`} Nothing was sent.`);
        });
      }
    }
    posted = await post(names);
    return posted;
  } finally {
    for (const { id } of workers) {
      if (
        posted.some((message) => (message.pool ?? message.recipient) === id && message.files === JSON.stringify(names))
      )
        continue;
      for (const name of names) await rm(dirname(join(place.laneFolder(id), name)), { recursive: true, force: true });
    }
  }
}
