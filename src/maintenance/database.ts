// Checks the fleet's database, and makes the automatic copies of it.

import { chmodSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { conversationFiles } from "../engines/conversation-files.ts";
import { DamagedDatabase, StorageFailure } from "../store/database.ts";
import { type Depth, examine, sizeOf, snapshot } from "../store/integrity.ts";
import { damageReport } from "../store/problems.ts";
import { isFailure } from "../system/failure.ts";
import { DATABASE } from "../system/state-files.ts";
import { fileProblem } from "../system/storage-error.ts";
import { listCopies, makeCopiesFolder, nextCopyPath, pruneCopies } from "./copies.ts";
import { makeDraftFolder, publish } from "./drafts.ts";

/** What a copy must leave free, or the fleet's own writes would fail while it is made. */
const SPARE_BYTES = 8 * 2 ** 20;

/** Gives the database's schema version, or nothing in a project that has no state yet. Throws `DamagedDatabase`. */
export function checkDatabase(stateFolder: string, depth: Depth): number | undefined {
  const path = join(stateFolder, DATABASE);
  const found = examine(path, depth);
  if (found.fault === undefined) return found.version;
  if (!found.blank) throw new DamagedDatabase(damageReport(path, found.fault));
  const isNew = sizeOf(`${path}-wal`) + listCopies(stateFolder).length + conversationFiles(stateFolder).length === 0;
  if (isNew) return undefined;
  throw new DamagedDatabase(damageReport(path, `${found.fault}, though the fleet has run here before`));
}

/** Gives the new copy's path, if there is a database. A damaged one is refused, and so pushes out no earlier copy. */
export function makeCopy(stateFolder: string, beforeUpgrade = false): string | undefined {
  const database = join(stateFolder, DATABASE);
  if (checkDatabase(stateFolder, "indexes") === undefined) return undefined;
  const folder = makeCopiesFolder(stateFolder);
  const { bavail, bsize, blocks } = statfsSync(folder);
  const needed = sizeOf(database) + sizeOf(`${database}-wal`) + SPARE_BYTES;
  // Some file systems give no sizes.
  if (blocks > 0 && bavail * bsize < needed) {
    const remedy = `Free some space there: a copy of the database needs ${Math.ceil(needed / 1e6)} MB`;
    throw new StorageFailure(`Can't write to ${folder}: the disk is full, or nearly. ${remedy}.`);
  }
  const drafts = makeDraftFolder(folder);
  try {
    const draft = join(drafts.path, DATABASE);
    snapshot(database, draft);
    chmodSync(draft, 0o600);
    const path = nextCopyPath(stateFolder, beforeUpgrade);
    publish(draft, path);
    pruneCopies(stateFolder);
    return path;
  } finally {
    drafts.remove();
  }
}

/** After a change that has made the earlier copies useless. If the disk refuses, the supervisor makes one later. */
export function copyIfPossible(stateFolder: string): void {
  try {
    makeCopy(stateFolder);
  } catch (error) {
    if (!isFailure(error) && !fileProblem(error)) throw error;
  }
}
