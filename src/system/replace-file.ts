import { chmodSync, chownSync, existsSync, renameSync, rmSync, writeFileSync } from "node:fs";

interface Replacement {
  mode?: number;
  owner?: { uid: number; gid: number };
  /** Whether it must survive a power cut. */
  flush?: boolean;
}

/**
 * Writes a file whole or not at all, private unless told otherwise.
 * The `atomically` package would do, but it takes a short write on a full disk for a whole one.
 */
export function replaceFile(
  path: string,
  content: string | Buffer,
  { mode = 0o600, owner, flush }: Replacement = {},
): void {
  const draft = `${path}.${process.pid}.new`;
  try {
    rmSync(draft, { force: true });
    writeFileSync(draft, content, { flag: "wx", mode: 0o600, flush });
    if (owner) chownSync(draft, owner.uid, owner.gid);
    chmodSync(draft, mode);
    renameSync(draft, path);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft, { force: true });
    // A failed write names no file, and the other steps name the draft.
    throw Object.assign(error as Error, { path });
  }
}
