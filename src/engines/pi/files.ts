import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { SESSIONS } from "../../system/state-files.ts";

export { userPiFolder } from "../../sandbox/logins.ts";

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
