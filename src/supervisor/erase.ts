// A deleted row lives on in the database's free pages and in its copies.
import { join } from "node:path";
import { runJob } from "../maintenance/run-job.ts";
import { Failure, messageOf } from "../system/failure.ts";
import { finishAll, removePaths } from "../system/remove.ts";
import { COPIES } from "../system/state-files.ts";
import type { Supervisor } from "./supervisor.ts";

/** Call it before anything is deleted. The copies of a damaged database can't be replaced, and are the way back. */
export async function checkErasable({ place }: Pick<Supervisor, "place">): Promise<void> {
  await runJob("checkDatabase", place.stateFolder, "indexes").catch((error) => {
    throw new Failure(`Nothing was deleted. ${messageOf(error)}`);
  });
}

/**
 * Call it once the deletions are committed. It rewrites the database, and replaces all automatic copies and what
 * `restore` has kept aside with one fresh copy.
 */
export function eraseDeleted({ store, place }: Pick<Supervisor, "store" | "place">): Promise<void> {
  return finishAll(
    // The copies go first, which makes room to rewrite the database.
    () => removePaths([join(place.stateFolder, COPIES)]),
    () =>
      store.memories.scrub().catch((error) => {
        throw new Failure(`The text may still be in the database file, which can't be rewritten: ${messageOf(error)}.`);
      }),
    () => runJob("copyIfPossible", place.stateFolder),
  );
}
