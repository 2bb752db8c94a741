import { constants, copyFileSync, existsSync, mkdirSync, realpathSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { conversationFiles } from "../engines/conversation-files.ts";
import { snapshot } from "../store/integrity.ts";
import { badInput, errnoOf, Failure } from "../system/failure.ts";
import { DATABASE } from "../system/state-files.ts";
import { isOutOfSpace, storageProblem } from "../system/storage-error.ts";
import { isBackup, pack } from "./archive.ts";
import { checkDatabase } from "./database.ts";
import { makeDraftFolder, publish } from "./drafts.ts";

export interface Backup {
  file: string;
  bytes: number;
  /** Transcripts and attachments. */
  files: number;
}

/** Where the backup goes. Only an earlier backup or an empty file is ever replaced. */
function destination(file: string): string {
  if (!statSync(dirname(file), { throwIfNoEntry: false })?.isDirectory()) {
    throw badInput(`The folder ${dirname(file)} does not exist.`);
  }
  if (!existsSync(file)) return file;
  const found = statSync(file);
  if (found.isFile() && (found.size === 0 || isBackup(file))) return realpathSync(file);
  throw badInput(`${file} exists and is not a backup, so it was left as it is. Name another file.`);
}

/** False if the file has gone since it was listed. */
function copyIfThere(from: string, to: string): boolean {
  try {
    const { atime, mtime } = statSync(from);
    mkdirSync(dirname(to), { recursive: true });
    copyFileSync(from, to, constants.COPYFILE_FICLONE);
    utimesSync(to, atime, mtime);
    return true;
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return false;
    throw error;
  }
}

/** Safe while the fleet works. */
export async function backUp(stateFolder: string, file: string): Promise<Backup> {
  const to = destination(file);
  if (checkDatabase(stateFolder, "indexes") === undefined) {
    throw new Failure("There is no state to back up: the fleet has not run here yet.");
  }
  try {
    const drafts = makeDraftFolder(dirname(to));
    // In this order a transcript may be ahead of the database, as after any crash, and is never behind it.
    snapshot(join(stateFolder, DATABASE), join(drafts.path, DATABASE));
    const files = conversationFiles(stateFolder).filter((name) =>
      copyIfThere(join(stateFolder, name), join(drafts.path, name)),
    );
    const draft = join(drafts.path, "backup");
    await pack(drafts.path, [DATABASE, ...files], draft);
    publish(draft, to);
    return { file, bytes: statSync(to).size, files: files.length };
  } catch (error) {
    const atDestination = isOutOfSpace(error) || (error as NodeJS.ErrnoException).syscall === "mkdtemp";
    const problem = atDestination && storageProblem(file, error);
    throw problem ? new Failure(problem) : error;
  }
}
