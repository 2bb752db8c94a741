// Which of the state folder's files a wipe of the whole fleet deletes.
import { join } from "node:path";
import { removeIfEmpty, removePrivateFolder } from "../system/remove.ts";
import { DATABASE_DRAFT, DATABASE_FILES, MEMORY_CLONE, stateFiles } from "../system/state-files.ts";

/** The database is not among them, since it is written anew. */
export function wipedFiles(stateFolder: string, keepsMemories: boolean): string[] {
  const names = [...DATABASE_FILES, DATABASE_DRAFT, ...(keepsMemories ? [MEMORY_CLONE] : [])];
  const kept = names.map((name) => join(stateFolder, name));
  return stateFiles(stateFolder).files.filter((file) => !kept.includes(file));
}

export function removeEmptyFolders(stateFolder: string): void {
  for (const folder of stateFiles(stateFolder).folders) removeIfEmpty(folder);
  removePrivateFolder(stateFolder);
}
