import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Environment } from "../../manifest/types.ts";
import { SESSIONS } from "../../system/state-files.ts";

/** Where the user's own Pi keeps its login, models and settings. */
export function userPiFolder(env: Environment): string {
  const home = env.HOME ?? homedir();
  return env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, home) || join(home, ".pi", "agent");
}

/** One of Pi's JSON files. One that is missing or broken is Pi's to complain about, and counts as empty here. */
export function readPiFile(...path: string[]): Record<string, unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(join(...path)))) ?? {};
  } catch {
    return {};
  }
}

export const sessionsFolder = (laneFolder: string): string => join(laneFolder, SESSIONS);

/** A transcript is named by its file name, so that the project can be moved. */
export const transcriptPath = (laneFolder: string, transcript: string): string =>
  resolve(sessionsFolder(laneFolder), transcript);
