// Reads the manifest, as it is saved or as the previous supervisor left it.
import { isDeepStrictEqual } from "node:util";
import { parseManifest, readSources } from "../../manifest/index.ts";
import { isSettingVariable, pickVariables } from "../../manifest/setting-variables.ts";
import type { Environment, LaneFlags, Manifest } from "../../manifest/types.ts";
import type { Place } from "./place.ts";
import { type Inputs, readSavedInputs } from "./saved-inputs.ts";

export interface Loaded extends Inputs {
  manifest: Manifest;
}

/** One `up` loads the same several times over, and parsing depends on nothing but its inputs. */
let lastParse: { inputs: unknown[]; manifest: Manifest } | undefined;

export function load(
  root: string,
  env: Environment,
  sources = readSources(root),
  flags: Record<string, LaneFlags> = {},
): Loaded {
  const inputs = [root, sources, { ...env }, flags];
  if (!lastParse || !isDeepStrictEqual(inputs, lastParse.inputs)) {
    lastParse = { inputs, manifest: parseManifest(root, sources, env, flags) };
  }
  // First-run set-up adds notices, which hold for this load only.
  const { manifest } = lastParse;
  return { manifest: { ...manifest, notices: [...manifest.notices] }, sources, env, flags };
}

/** What the previous supervisor ran with, as far as it is still there. */
export function loadLastGood(place: Place, keepEnvironment: boolean): Loaded | undefined {
  try {
    const { manifest, secrets = readSources(place.root).secrets, env, flags, variables } = readSavedInputs(place);
    // This process may have the environment of an `up` that a later one has replaced.
    const kept = env ?? { ...pickVariables(process.env, (name) => !isSettingVariable(name)), ...variables };
    return load(place.root, keepEnvironment ? kept : process.env, { manifest, secrets }, flags);
  } catch {
    return undefined;
  }
}
