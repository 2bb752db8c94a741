import { engineOf } from "../engines/index.ts";
import type { Worker } from "../manifest/types.ts";

/** Why the worker's commands are not held to its folder, if they are not. */
export function whyUnconfined(worker: Worker): string | undefined {
  const { restrictToWorkspace, blockPaths } = worker.paths;
  const reach = blockPaths.length > 0 ? "it can write to all but its blockPaths" : "it has your rights";
  const bySetting = restrictToWorkspace ? undefined : `restrictToWorkspace is false, so ${reach}`;
  return engineOf(worker).unconfined?.(worker) ?? bySetting;
}
