import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { COPIES, DATABASE } from "../system/state-files.ts";
import { runJob } from "./run-job.ts";

/**
 * Deletes every automatic copy, any that is being made, and all that `restore` has kept aside. If there is a database,
 * it then gets a fresh copy, which holds no deleted text. Call it once the deletions are committed. It rejects if that
 * copy can't be made; the others are gone even then.
 */
export async function purgeCopies(stateFolder: string): Promise<void> {
  rmSync(join(stateFolder, COPIES), { recursive: true, force: true, maxRetries: 5 });
  if (existsSync(join(stateFolder, DATABASE))) await runJob("makeCopy", stateFolder);
}
