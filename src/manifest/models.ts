// From a model's name to the models that it stands for. Keys and addresses are added in endpoints.ts.

import { piProviderName } from "./providers.ts";
import type { modelEntrySettings } from "./settings.ts";
import type { Given } from "./shapes.ts";
import type { ThinkingLevel } from "./types.ts";
import { THINKING_LEVELS } from "./types.ts";

type ModelEntry = Given<typeof modelEntrySettings>;

export interface Target {
  provider: string;
  id: string;
  /** From a `:level` suffix. */
  thinking?: ThinkingLevel;
  entry?: ModelEntry;
}

/** Only a thinking level is split off: `:free` and `:8b` are parts of ids. */
export function splitThinking(name: string): { base: string; thinking?: ThinkingLevel } {
  const [, base, suffix] = /^(.*[^/]):(\w+)$/.exec(name) ?? [];
  const thinking = THINKING_LEVELS.find((level) => level === suffix);
  return base && thinking ? { base, thinking } : { base: name };
}

function targetOf(model: string, entry?: ModelEntry): Target {
  const { base, thinking } = splitThinking(model);
  const slash = base.indexOf("/");
  const provider = slash < 0 ? "openai" : piProviderName(base.slice(0, slash));
  return { provider, id: base.slice(slash + 1), thinking, entry };
}

function listed(name: string, modelList: ModelEntry[]): Target[] {
  const all = modelList.map((entry) => targetOf(entry.model, entry));
  const aliased = all.filter(({ entry }) => entry?.modelName === name);
  if (aliased.length > 0) return aliased;
  const wanted = name.includes("/") ? targetOf(name) : undefined;
  const sameModel = ({ provider, id }: Target) => provider === wanted?.provider && id === wanted.id;
  const match = all.find(({ entry }) => entry?.model === name) ?? (wanted?.thinking ? undefined : all.find(sameModel));
  return match ? [match] : [];
}

/** Empty if the name is a selector, which only Pi can resolve. */
export function findTargets(name: string, modelList: ModelEntry[]): Target[] {
  const exact = listed(name, modelList);
  if (exact.length > 0) return exact;
  const { base, thinking } = splitThinking(name);
  const withLevel = thinking ? listed(base, modelList).map((target) => ({ ...target, thinking })) : [];
  if (withLevel.length > 0) return withLevel;
  return name.includes("/") ? [targetOf(name)] : [];
}

/** The name that sends a model to `provider`. An alias has a provider of its own, and stays as it is. */
export function nameAt(provider: string, name: string, modelList: ModelEntry[]): string {
  if (modelList.some(({ modelName }) => modelName === name || modelName === splitThinking(name).base)) return name;
  const [, prefix] = /^([^/]+)\//.exec(name) ?? [];
  return prefix && piProviderName(prefix) === piProviderName(provider) ? name : `${provider}/${name}`;
}
