// The wipe program. It is run as `wipe.cjs <job> <order as JSON>`, and writes one answer to stdout.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { readAddress } from "../protocol/address.ts";
import { takeLock } from "../store/lock.ts";
import { inventoryOf, resetDatabase } from "../store/reset.ts";
import { Failure, messageOf } from "../system/failure.ts";
import { lockPath } from "../system/project.ts";
import { finishAll, removePaths } from "../system/remove.ts";
import { DATABASE } from "../system/state-files.ts";
import { removeEmptyFolders, wipedFiles } from "./files.ts";
import type { Answer, Jobs } from "./jobs.ts";
import { purgeTraces } from "./traces.ts";

const jobs: Jobs = {
  inventory: ({ stateFolder }) => inventoryOf(join(stateFolder, DATABASE)),

  async wipe({ root, stateFolder, kept }) {
    // With the supervisor's lock held, none can start in the middle of this.
    if (!takeLock(lockPath(root)) || readAddress(root)) {
      throw new Failure("The fleet was started again meanwhile, so its state was not wiped.");
    }
    const [files, database] = [wipedFiles(stateFolder, kept.memories), join(stateFolder, DATABASE)];
    const hasDatabase = existsSync(database);
    await finishAll(
      // These go first, which makes room for the new database on a full disk.
      () => removePaths(files),
      () => resetDatabase(database, hasDatabase ? kept : { memories: false, spendingFrom: undefined }),
      () => purgeTraces(stateFolder),
      () => removeEmptyFolders(stateFolder),
    );
    return hasDatabase && !existsSync(database) ? [database, ...files] : files;
  },
};

async function answer([name, order = ""]: string[]): Promise<Answer> {
  try {
    return { result: await jobs[name as keyof Jobs](JSON.parse(order)) };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

// Whoever asked may have died. A wipe that has begun is finished all the same.
process.stdout.on("error", () => {});
void answer(process.argv.slice(2)).then((said) => process.stdout.write(JSON.stringify(said)));
