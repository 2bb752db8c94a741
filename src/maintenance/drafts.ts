// Files are made in a private folder beside their place, and appear there whole or not at all.
import { closeSync, fsyncSync, mkdtempSync, openSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { identify } from "../system/processes.ts";

const PREFIX = ".orchestrator-draft-";

/** A new folder in `parent`, which `remove` or the end of this process removes. Those of killed processes go now. */
export function makeDraftFolder(parent: string): { path: string; remove(): void } {
  for (const name of readdirSync(parent).filter((name) => name.startsWith(PREFIX))) {
    const owner = Number.parseInt(name.slice(PREFIX.length), 10);
    try {
      if (!identify(owner)) rmSync(join(parent, name), { recursive: true, force: true });
    } catch {
      // It is another user's.
    }
  }
  const path = mkdtempSync(join(parent, `${PREFIX}${process.pid}-`));
  const remove = () => {
    process.off("exit", remove);
    rmSync(path, { recursive: true, force: true });
  };
  process.on("exit", remove);
  return { path, remove };
}

function sync(path: string): void {
  const file = openSync(path, "r");
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

/** Renames a finished file, so that it survives a power cut. */
export function publish(draft: string, path: string): void {
  sync(draft);
  renameSync(draft, path);
  sync(dirname(path));
}
