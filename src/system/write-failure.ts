import { errnoOf, Failure, isFailure, messageOf } from "./failure.ts";
import { storageProblem } from "./storage-error.ts";

/** The error to throw when `path` could not be written. One that did not come from the system is given back. */
export function writeFailure(path: string, error: unknown): unknown {
  if (isFailure(error) || !errnoOf(error)) return error;
  return new Failure(storageProblem(path, error) ?? `Can't write ${path}: ${messageOf(error)}.`);
}

/** Runs `write`, and says which file it was for if it fails. Node's errors for a full disk name none. */
export function writing<Result>(path: string, write: () => Result): Result {
  try {
    return write();
  } catch (error) {
    throw writeFailure(path, error);
  }
}
