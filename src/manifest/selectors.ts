import { modelsOf } from "./models-of.ts";
import { readManifest } from "./read.ts";
import type { Sources } from "./sources.ts";
import type { Environment, LaneFlags } from "./types.ts";
import { resolveWorker } from "./workers.ts";

/** A model's name that is no alias and has no provider, so that only Pi can say whether it means anything. */
export interface Selector {
  selector: string;
  origin: string;
  /** All of modelList's. */
  aliases: string[];
  nearAliases?: string[];
}

/** Those of `chat`, of each profile and of each worker, unless it has extensions, which may bring models of their own. */
export function selectorsIn(
  root: string,
  sources: Sources,
  env: Environment,
  flags: Record<string, LaneFlags> = {},
): Selector[] {
  const { workers, main, withProfiles, around, aroundOf } = readManifest(root, sources, env, flags);
  const choices = [...workers, main, ...withProfiles()]
    .map((agent) => resolveWorker(agent, aroundOf(agent)))
    .filter(({ extensions }) => extensions.length === 0)
    .flatMap(modelsOf);
  const aliases = [...new Set(around.modelList.map(({ modelName }) => modelName))];
  const selectors = choices.flatMap((choice) => (choice.kind === "selector" ? { ...choice, aliases } : []));
  return [...new Map(selectors.map((one) => [`${one.origin}\n${one.selector}`, one])).values()];
}
