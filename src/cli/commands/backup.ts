import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { timeInName } from "../../maintenance/copies.ts";
import { runJob } from "../../maintenance/run-job.ts";
import { badInput } from "../../system/failure.ts";
import { makePrivateFolder } from "../../system/private-folder.ts";
import { backupsFolder, findProjectRoot } from "../../system/project.ts";
import { plural } from "../../system/text.ts";
import type { Run } from "../command.ts";
import { print, printJson, say } from "../output.ts";
import { findStateFolder } from "../state-folder.ts";

export const run: Run = async ({ folder, args: [named], options }) => {
  if (named === "" || named === "-") throw badInput("Name a file or a folder for the backup, or nothing.");
  const root = findProjectRoot(folder);
  const stateFolder = await findStateFolder(root);
  // In the current folder, a lane could read it and git could commit it.
  if (!named) makePrivateFolder(backupsFolder(root));
  const place = resolve(named ?? backupsFolder(root));
  const isFolder = named?.endsWith("/") || statSync(place, { throwIfNoEntry: false })?.isDirectory();
  const backup = await runJob(
    "backUp",
    stateFolder,
    isFolder ? join(place, `orchestrator-${timeInName()}.tar.gz`) : place,
  );
  if (options.json) {
    printJson(backup);
  } else {
    say(
      `Saved the database and ${plural(backup.files, "file")} of conversations, in ${Math.ceil(backup.bytes / 1000)} kB.`,
    );
    print(backup.file);
  }
  return undefined;
};
