import { readFileSync } from "node:fs";
import { errnoOf } from "../system/failure.ts";
import type { ProcessId } from "../system/processes.ts";
import { addressPath } from "../system/project.ts";

/** Where a project's fleet is. The file exists from `up` until `down`, and so outlives a crash. */
export interface Address {
  root: string;
  socket: string;
  /** The person's token. */
  token: string;
  /** The process that starts the supervisor again. While it lives, a silent socket is worth waiting for. */
  keeper: ProcessId;
  stateFolder: string;
  tmuxSession: string;
}

export function readAddress(root: string): Address | undefined {
  try {
    const address: Address = JSON.parse(readFileSync(addressPath(root), "utf8"));
    // A copy of a running project holds the original's address.
    return address.root === root ? address : undefined;
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Names a lane in the environment of all that it starts, so that nothing of it outlives it. */
export const LANE_MARKER = "ORCHESTRATOR_LANE";
