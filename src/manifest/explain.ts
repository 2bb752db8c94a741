import type { Explained, ExplainedAgent } from "../protocol/setting-methods.ts";
import { badInput } from "../system/failure.ts";
import { type Agent, MAIN } from "./agent.ts";
import { agentSettings } from "./agent-settings.ts";
import { unknownName } from "./findings.ts";
import type { AgentSetting, Levels } from "./levels.ts";
import { tiersOf } from "./model-choices.ts";
import { readManifest } from "./read.ts";
import type { Sources } from "./sources.ts";
import type { Environment, LaneFlags } from "./types.ts";
import { resolveWorker, type Surroundings } from "./workers.ts";

function explain(levels: Levels, name: AgentSetting): Explained {
  const value = levels.values[name] ?? null;
  return { value: value === Infinity ? "unlimited" : value, source: levels.sourceOf(name) };
}

function explainCap({ own, fleet, all }: Agent, name: "maxDailyTokens" | "maxDailyCost"): Explained {
  const both = own.sets(name) && fleet.values[name] > 0 && fleet.values[name] < Infinity;
  return { ...explain(all, name), ...(both && { fleet: explain(fleet, name) }) };
}

function explainAll(agent: Agent, around: Surroundings): Record<string, Explained> {
  const { all, profile } = agent;
  const { cwd, thinking } = resolveWorker(agent, around);
  const firstAlias = around.modelList[0]?.modelName;
  const model = firstAlias && !all.sets("model") ? { value: firstAlias, source: "modelList" } : explain(all, "model");
  const tiers = tiersOf(agent, around);
  return {
    profile: { value: profile?.name ?? null, source: profile?.source ?? "built-in" },
    ...Object.fromEntries(Object.keys(agentSettings).map((name) => [name, explain(all, name as AgentSetting)])),
    model,
    ...(thinking && !all.sets("thinking") && { thinking: { value: thinking, source: model.source } }),
    maxDailyTokens: explainCap(agent, "maxDailyTokens"),
    maxDailyCost: explainCap(agent, "maxDailyCost"),
    workspace: { value: cwd, source: all.sourceOf("workspace") },
    ...(tiers.length > 0 && { modelTiers: { value: Object.fromEntries(tiers), source: "agents.modelTiers" } }),
  };
}

/** One agent's settings with their sources. None of them is a secret: models appear by name alone. */
export function explainSettings(
  root: string,
  sources: Sources,
  env: Environment,
  id: string,
  flags?: LaneFlags,
): ExplainedAgent {
  const { workers: lanes, pools, main, aroundOf } = readManifest(root, sources, env, flags ? { [id]: flags } : {});
  const workers = [...pools, ...lanes];
  const agent = id === MAIN ? main : workers.find(({ given }) => given.id === id);
  const ids = workers.map(({ given }) => given.id);
  if (!agent) throw badInput(`claw.jsonc: ${unknownName("worker", id, ids)}`);
  return { settings: explainAll(agent, aroundOf(agent)), flagError: agent.flagError };
}
