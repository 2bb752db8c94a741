// Names what is wrong with a disk, and what cures it.
import { errnoOf, messageOf } from "./failure.ts";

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

/** Node has no name for a spent quota, and calls it an unknown error. */
function codeOf(error: unknown): string {
  // Loaded here, since every command imports this file and few meet an error.
  const { EDQUOT } = process.getBuiltinModule("node:os").constants.errno;
  return (error as NodeJS.ErrnoException | undefined)?.errno === -EDQUOT ? "EDQUOT" : (errnoOf(error) ?? "");
}

/** Two sentences on a write that the disk has refused. Nothing for an error of any other kind. */
export function storageProblem(path: string, error: unknown, verb = "write to"): string | undefined {
  const [cause, remedy] = CAUSES[codeOf(error)] ?? [];
  return cause && `Can't ${verb} ${path}: ${cause}. ${remedy}.`;
}

export const isOutOfSpace = (error: unknown): boolean => ["ENOSPC", "EDQUOT", "EFBIG"].includes(codeOf(error));

/** As `storageProblem`, for an error that nothing expected, so that only the error can say where it arose. */
export function fileProblem(error: unknown): string | undefined {
  const { path, dest, syscall = "" } = (error ?? {}) as NodeJS.ErrnoException & { dest?: string };
  if (isOutOfSpace(error)) return storageProblem(dest ?? path ?? "a file", error);
  return path && !syscall.startsWith("spawn") ? storageProblem(path, error, "use") : undefined;
}

/** An error's message, in plain words if a disk is the cause. */
export const explainError = (error: unknown): string => fileProblem(error) ?? messageOf(error);
