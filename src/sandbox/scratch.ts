// Temporary folders in the lane's own folder, in place of the host's. No agent sees them.
import { AsyncLocalStorage } from "node:async_hooks";
import { mkdirSync, mkdtempSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { join } from "node:path";
import { identify } from "../system/processes.ts";
import { PRIVATE } from "../system/state-files.ts";
import { followOrKeep } from "./links.ts";

const scratchIn = (laneFolder: string): string => join(laneFolder, PRIVATE, "scratch");

/** The caller removes it. Its name starts with the pid, since several `chat`s share one lane folder. */
export function makeScratch(laneFolder: string): string {
  mkdirSync(scratchIn(laneFolder), { recursive: true, mode: 0o700 });
  return mkdtempSync(join(scratchIn(laneFolder), `${process.pid}-`));
}

/** Whether a path with no symlink in it is in a folder that `makeScratch` gave to this process. */
export const isOwnScratch = (laneFolder: string, real: string): boolean =>
  real.startsWith(join(followOrKeep(scratchIn(laneFolder)).real, `${process.pid}-`));

/** Never rejects: what stays is tried again when the lane next starts. */
export const removeScratch = (folder: string): Promise<void> =>
  rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});

/** Removes what killed processes have left. Never rejects. */
export async function removeStaleScratch(laneFolder: string): Promise<void> {
  for (const name of await readdir(scratchIn(laneFolder)).catch(() => [])) {
    if (!identify(Number.parseInt(name, 10))) await removeScratch(join(scratchIn(laneFolder), name));
  }
}

type Redirect = { folder?: () => string };

let redirects: AsyncLocalStorage<Redirect> | undefined;

function installRedirects(): AsyncLocalStorage<Redirect> {
  const [storage, usual] = [new AsyncLocalStorage<Redirect>(), os.tmpdir];
  os.tmpdir = () => storage.getStore()?.folder?.() ?? usual();
  syncBuiltinESMExports();
  return storage;
}

/**
 * Within `work`, and only until it ends, `os.tmpdir()` gives `folder()`, or with none the host's again. Neither Pi nor
 * Playwright has a setting for this, and TMPDIR would also move the files and sockets of extensions and commands.
 */
export async function withTmpdir<Result>(folder: Redirect["folder"], work: () => Promise<Result>): Promise<Result> {
  redirects ??= installRedirects();
  const redirect = { folder };
  try {
    return await redirects.run(redirect, work);
  } finally {
    redirect.folder = undefined;
  }
}
