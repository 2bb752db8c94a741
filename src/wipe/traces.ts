// What lies beside the database and may quote any lane. Every wipe, of one lane or of all, ends by purging it.
import { removePaths } from "../system/remove.ts";
import { logFiles } from "../system/state-files.ts";

/** Call it once the database itself holds nothing of what was wiped. */
export function purgeTraces(stateFolder: string): void {
  removePaths(logFiles(stateFolder));
}
