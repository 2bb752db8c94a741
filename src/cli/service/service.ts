import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { errnoOf, Failure } from "../../system/failure.ts";

/** In every file that we write, so that we change or delete no other. */
export const MARK = "Written by `orchestrator service install`, which will overwrite any edit.";

export interface Launch {
  /** The program, by its absolute path, and its arguments. */
  command: string[];
  env: Record<string, string>;
}

/** One project's entry with the system's service manager. */
export interface Service {
  file: string;
  render(launch: Launch): string;
  /** Called once the file is written. Returns what to tell the user. */
  enable(): string[];
  /** Called before the file is deleted. It never stops a running fleet. Returns what to tell the user. */
  disable(): string[];
}

/** Readable, and different for two projects in folders of the same name. */
export function serviceName(root: string): string {
  const readable = basename(root).match(/[A-Za-z0-9]+/g) ?? [];
  const unique = createHash("sha256").update(root).digest("hex").slice(0, 8);
  return ["orchestrator", readable.join("-").slice(0, 40), unique].filter(Boolean).join("-");
}

/** Throws if a file is there that we did not write. */
export function isInstalled({ file }: Service): boolean {
  try {
    if (readFileSync(file, "utf8").includes(MARK)) return true;
  } catch (error) {
    if (errnoOf(error) === "ENOENT") return false;
    throw error;
  }
  throw new Failure(`${file} was not written by orchestrator, so it is left as it is. Move or delete it yourself.`);
}
