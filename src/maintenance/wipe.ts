// Wipes the state of the whole fleet.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readAddress } from "../protocol/address.ts";
import { takeLock } from "../store/lock.ts";
import { type Inventory, inventoryOf, type Kept, resetDatabase } from "../store/reset.ts";
import { Failure } from "../system/failure.ts";
import { lockPath } from "../system/project.ts";
import { finishAll, removePaths } from "../system/remove.ts";
import { COPIES, DATABASE } from "../system/state-files.ts";
import { listCopies } from "./copies.ts";
import { copyIfPossible } from "./database.ts";
import { removeEmptyFolders, wipedFiles } from "./wiped-files.ts";

/** Nothing if there is no database, and no copy that could bring one back. */
export function inventory(stateFolder: string): Inventory | undefined {
  const database = join(stateFolder, DATABASE);
  const [newest] = listCopies(stateFolder);
  if (!existsSync(database) && !newest) return undefined;
  const found = existsSync(database) ? inventoryOf(database) : { problem: "it is missing" };
  if (found.spendingFrom || !newest) return found;
  return { ...found, spendingFrom: inventoryOf(newest.path).spendingFrom, spendingIn: newest.path };
}

/** The fleet must be down. No step waits for an event, so no signal stops it half way. Gives the files that went. */
export async function wipe(root: string, stateFolder: string, kept: Kept): Promise<string[]> {
  // With the supervisor's lock held, none can start in the middle of this.
  if (!takeLock(lockPath(root)) || readAddress(root)) {
    throw new Failure("The fleet was started again meanwhile, so its state was not wiped.");
  }
  const [files, database] = [wipedFiles(stateFolder, kept.memories), join(stateFolder, DATABASE)];
  const hasDatabase = existsSync(database);
  const needed = kept.spendingIn ? [join(stateFolder, COPIES)] : [];
  await finishAll(
    // These go first, which makes room for the new database on a full disk.
    () => removePaths(files.filter((file) => !needed.includes(file))),
    () => {
      resetDatabase(database, hasDatabase || kept.spendingIn ? kept : { memories: false, spendingFrom: undefined });
      removePaths(needed);
      copyIfPossible(stateFolder);
    },
    () => removeEmptyFolders(stateFolder),
  );
  return hasDatabase && !existsSync(database) ? [database, ...files] : files;
}
