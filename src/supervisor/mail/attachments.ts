import { constants, existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { chmod, copyFile, mkdir, open, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Worker } from "../../manifest/types.ts";
import { newId } from "../../store/ids.ts";
import type { MessageRow } from "../../store/messages.ts";
import { badInput, errnoOf, Failure, messageOf } from "../../system/failure.ts";
import { ATTACHMENTS } from "../../system/state-files.ts";
import { fileProblem } from "../../system/storage-error.ts";
import type { Place } from "../setup/place.ts";

async function check(path: string, workers: Worker[]): Promise<void> {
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
  for (const file of files) await check(file, workers);
  // A folder for each, since two files may share a name.
  const names = files.map((file) => join(ATTACHMENTS, newId(), basename(file)));
  let posted: MessageRow[] = [];
  try {
    for (const { id } of workers) {
      for (const [index, file] of files.entries()) {
        await writeDurably(join(place.laneFolder(id), names[index] ?? ""), file).catch((error: unknown) => {
          const problem = fileProblem(error) ?? `Can't keep a copy of ${file}: ${messageOf(error)}.`;
          throw new Failure(`${problem} Nothing was sent.`);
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
