import type { Worker } from "../manifest/types.ts";

/** Why the worker's path settings do not hold it to its folder, if they don't. */
export function whyPathsUnconfined({ cwd, paths }: Worker): string | undefined {
  const { restrictToWorkspace, allowPaths, blockPaths } = paths;
  const reach = blockPaths.length > 0 ? "it can write to all but its blockPaths" : "it has your rights";
  if (!restrictToWorkspace) return `restrictToWorkspace is false, so ${reach}`;
  return [cwd, ...allowPaths].includes("/") ? "its cwd or allowPaths is /, so it can write nearly anywhere" : undefined;
}
