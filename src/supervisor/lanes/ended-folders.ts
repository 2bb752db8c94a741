// Bounds what ended subagents and lanes of `run` leave in the state folder.
import { existsSync } from "node:fs";
import { chmod, readdir, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { taskEndedAt } from "../../store/leftovers.ts";
import { LANES, laneFiles, PRIVATE, SESSIONS } from "../../system/state-files.ts";
import type { Supervisor } from "../supervisor.ts";

export const MAX_ENDED_FOLDERS = 200;

/** Only root can empty a read-only folder, such as those of Go's module cache. It follows no symlink within. */
async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
  }
}

async function remove(path: string): Promise<void> {
  const attempt = () => rm(path, { recursive: true, force: true });
  await attempt().catch(() => makeWritable(path).then(attempt));
}

/** A file that the user has put there stays, and its folder with it. */
async function removeLaneFolder(folder: string): Promise<void> {
  for (const file of laneFiles(folder)) await remove(file);
  for (const emptied of [join(folder, SESSIONS), folder]) await rmdir(emptied).catch(() => {});
}

/** Removes the temporary and home folders of all that have ended, and the transcripts of all but the latest. */
export async function pruneEndedFolders({ place, store, fleet, log }: Supervisor): Promise<void> {
  const lanes = join(place.stateFolder, LANES);
  const names = existsSync(lanes) ? await readdir(lanes) : [];
  const living = new Set(store.subagents.all().map(({ id }) => id));
  const ended = names
    .filter((id) => id.includes(".") && !living.has(id) && !fleet.worker(id))
    .flatMap((id) => {
      const at = taskEndedAt(store.db, id);
      return at === undefined ? [] : { folder: place.laneFolder(id), at };
    })
    .sort((a, b) => b.at - a.at);
  for (const [index, { folder }] of ended.entries()) {
    const removal = index < MAX_ENDED_FOLDERS ? remove(join(folder, PRIVATE)) : removeLaneFolder(folder);
    await removal.catch((error) => log.write(error));
  }
}
