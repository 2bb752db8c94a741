import { listCopies } from "../../maintenance/copies.ts";
import { runJob } from "../../maintenance/run-job.ts";
import { explainError } from "../../system/storage-error.ts";
import { findStateFolder } from "../state-folder.ts";
import { type Finding, fault, ok } from "./check.ts";

/** Reads the whole database, whether the fleet is up or down. */
export async function checkState(root: string): Promise<Finding[]> {
  // The manifest's fault is told already.
  const folder = await findStateFolder(root).catch(() => undefined);
  if (!folder) return [];
  try {
    if ((await runJob("checkDatabase", folder, "indexes")) === undefined) return [ok("there is none yet")];
    const [newest] = listCopies(folder);
    return [ok(`the database is whole, and ${newest ? `was last copied on ${newest.day}` : "has no copy yet"}`)];
  } catch (error) {
    return [fault(explainError(error))];
  }
}
