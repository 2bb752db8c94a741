// Bounds what ended subagents and lanes of `run` leave in the state folder.
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { taskEndedAt } from "../../store/leftovers.ts";
import { removeIfEmpty, removeInBackground } from "../../system/remove.ts";
import { LANES, laneFiles, PRIVATE, SESSIONS } from "../../system/state-files.ts";
import type { Supervisor } from "../supervisor.ts";

export const MAX_ENDED_FOLDERS = 200;

/** A file that the user has put there stays, and its folder with it. */
async function removeLaneFolder(folder: string): Promise<void> {
  for (const file of laneFiles(folder)) await removeInBackground(file);
  for (const emptied of [join(folder, SESSIONS), folder]) removeIfEmpty(emptied);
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
    const removal = index < MAX_ENDED_FOLDERS ? removeInBackground(join(folder, PRIVATE)) : removeLaneFolder(folder);
    await removal.catch((error) => log.write(error));
  }
}
