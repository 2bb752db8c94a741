import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { errnoOf } from "../../src/system/failure.ts";
import type { Fleet } from "../rig/index.ts";
import { builtCli, userNode } from "../rig/paths.ts";

export const stateFolder = (fleet: Fleet) => join(fleet.root, ".pi", "clawas");

/** The files under the state folder whose bytes hold the text. */
export function filesHolding(fleet: Fleet, text: string): string[] {
  const holds = (path: string) => lstatSync(path).isFile() && readFileSync(path).includes(text);
  try {
    const names = readdirSync(stateFolder(fleet), { recursive: true, encoding: "utf8" });
    return names.filter((name) => holds(join(stateFolder(fleet), name)));
  } catch (error) {
    // A running fleet removes files too, such as those of a subagent that has just ended.
    if (errnoOf(error) === "ENOENT" && existsSync(stateFolder(fleet))) return filesHolding(fleet, text);
    throw error;
  }
}

/** A command line that file modes bind. Root drops its privileges in a user namespace, and still owns its files. */
export const withoutRoot = (...argv: string[]): [string, string[]] =>
  process.getuid?.() === 0 ? ["unshare", ["--map-user=1000", "--map-group=1000", ...argv]] : [argv[0], argv.slice(1)];

export const asUser = (fleet: Fleet, ...args: string[]) => fleet.exec(...withoutRoot(userNode, builtCli, ...args));
