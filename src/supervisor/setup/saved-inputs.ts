// The copy of what a fleet runs with, for the next supervisor and for `doctor`. It is in files, as it holds keys.
import { existsSync, readFileSync, rmSync } from "node:fs";
import type { Sources } from "../../manifest/sources.ts";
import type { Environment, LaneFlags } from "../../manifest/types.ts";
import { replaceFile } from "../../system/replace-file.ts";
import { lastGoodPath, type Place, variablesPath } from "./place.ts";

/** All that a manifest is resolved from. */
export interface Inputs {
  sources: Sources;
  env: Environment;
  flags: Record<string, LaneFlags>;
}

/** What is in the run folder may be lost to a reboot or a cleaner. */
interface SavedInputs extends Partial<Pick<Inputs, "env" | "flags">> {
  manifest: string;
  secrets?: string;
  /** The part of `env` that is no secret and is kept in the project. */
  variables: Environment;
}

const readJson = (path: string) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {});

export function saveInputs(place: Place, { sources, env, flags }: Inputs, variables: Environment): void {
  replaceFile(place.savedEnvironment, JSON.stringify({ env, secrets: sources.secrets, flags }));
  replaceFile(lastGoodPath(place.root), sources.manifest);
  if (Object.keys(variables).length > 0) replaceFile(variablesPath(place.root), JSON.stringify(variables));
  else rmSync(variablesPath(place.root), { force: true });
}

/** Throws if there is no copy, or it is damaged. */
export const readSavedInputs = (place: Place): SavedInputs => ({
  ...readJson(place.savedEnvironment),
  manifest: readFileSync(lastGoodPath(place.root), "utf8"),
  variables: readJson(variablesPath(place.root)),
});
