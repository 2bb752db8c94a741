// Wipes the state of the whole fleet.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readAddress } from "../protocol/address.ts";
import { takeLock } from "../store/lock.ts";
import { type Inventory, inventoryOf, type Kept, resetDatabase } from "../store/reset.ts";
import { Failure } from "../system/failure.ts";
import { lockPath } from "../system/project.ts";
import { finishAll, removePaths } from "../system/remove.ts";
import { DATABASE } from "../system/state-files.ts";
import { listCopies } from "./copies.ts";
import { copyIfPossible } from "./database.ts";
import { removeEmptyFolders, wipedFiles } from "./wiped-files.ts";

/** Nothing if there is no database, and no copy that could bring one back. */
export function inventory(stateFolder: string): Inventory | undefined {
  const database = join(stateFolder, DATABASE);
  if (existsSync(database)) return inventoryOf(database);
  return listCopies(stateFolder).length > 0 ? { problem: "it is missing" } : undefined;
}

/** The fleet must be down. No step waits for an event, so no signal stops it half way. Gives the files that went. */
export async function wipe(root: string, stateFolder: string, kept: Kept): Promise<string[]> {
  // With the supervisor's lock held, none can start in the middle of this.
  if (!takeLock(lockPath(root)) || readAddress(root)) {
    throw new Failure("The fleet was started again meanwhile, so its state was not wiped.");
  }
  const [files, database] = [wipedFiles(stateFolder, kept.memories), join(stateFolder, DATABASE)];
  const hasDatabase = existsSync(database);
  await finishAll(
    // These go first, which makes room for the new database on a full disk.
    () => removePaths(files),
    () => {
      resetDatabase(database, hasDatabase ? kept : { memories: false, spendingFrom: undefined });
      copyIfPossible(stateFolder);
    },
    () => removeEmptyFolders(stateFolder),
  );
  return hasDatabase && !existsSync(database) ? [database, ...files] : files;
}
