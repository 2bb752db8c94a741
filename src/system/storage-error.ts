// Names what is wrong with a disk, and what cures it.
import { errnoOf } from "./failure.ts";

const CAUSES: Record<string, [cause: string, remedy: string]> = {
  ENOSPC: ["the disk is full", "Free some space there"],
  EDQUOT: ["your disk quota is used up", "Free some space there"],
  EFBIG: ["the limit on a file's size is reached", "Raise it, as with `ulimit -f`"],
  EROFS: ["the disk is read-only", "Mount it for writing"],
  EACCES: ["permission is denied", "Correct its owner or mode"],
  EPERM: ["permission is denied", "Correct its owner or mode"],
  EIO: ["the disk reports an I/O error", "Check the disk"],
  EMFILE: ["too many files are open", "Raise the limit, as with `ulimit -n`"],
  ENFILE: ["too many files are open on this machine", "Close some programs"],
};

/** Two sentences on a write that the disk has refused. Nothing for an error of any other kind. */
export function storageProblem(path: string, error: unknown): string | undefined {
  const [cause, remedy] = CAUSES[errnoOf(error) ?? ""] ?? [];
  return cause && `Can't write to ${path}: ${cause}. ${remedy}.`;
}
