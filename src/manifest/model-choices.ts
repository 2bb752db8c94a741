// Every model that one agent may call, with its key and address.
import { OWN_MODELS } from "../engines/own-model.ts";
import { nearNames } from "../system/near-names.ts";
import { type Agent, MAIN } from "./agent.ts";
import { type Access, resolveEndpoint } from "./endpoints.ts";
import { quoted } from "./findings.ts";
import { findTargets, nameAt } from "./models.ts";
import { nearAliasesOf } from "./near-aliases.ts";
import type { modelEntrySettings, tierSettings } from "./settings.ts";
import type { Given } from "./shapes.ts";
import type { EngineName, NamedModel, Tier, Worker } from "./types.ts";
import type { Needs } from "./variables.ts";

export interface Catalogue extends Access {
  modelList: Given<typeof modelEntrySettings>[];
  modelTiers: Given<typeof tierSettings>;
}

type Choices = Pick<Worker, "model" | "modelFallbacks" | "imageModels" | "tiers" | "consolidationModel" | "thinking">;

const TIERS: Tier[] = ["low", "medium", "high"];

/** The tiers that reroute this agent's messages, each with its model's name. */
export function tiersOf({ own }: Agent, { modelTiers }: Catalogue): [Tier, string][] {
  if (!modelTiers.enabled || own.sets("model")) return [];
  return TIERS.flatMap((tier) => (modelTiers[tier] ? [[tier, modelTiers[tier]]] : []));
}

function selectorOf(selector: string, origin: string, { modelList, findings }: Catalogue): NamedModel {
  const aliases = [...new Set(modelList.map(({ modelName }) => modelName))];
  const nearAliases = nearAliasesOf(selector, aliases);
  const [alias] = [...nearNames(selector, aliases), ...nearAliases];
  if (alias) findings.generalNotice(`model ${quoted(selector)} is not in modelList; did you mean ${quoted(alias)}?`);
  return { kind: "selector", selector, origin, ...(nearAliases.length > 0 && { nearAliases }) };
}

/** If a flag or profile gives `chat` a model that the fleet's engine would ignore, it runs that model on Pi. */
export function chooseEngine({ all: { values }, own, given }: Agent): EngineName {
  const asksForModel = given.id === MAIN && own.sets("model") && !own.sets("engine");
  return values.engine === "litellm" || (asksForModel && OWN_MODELS[values.engine]) ? "pi" : values.engine;
}

function usualModel(agent: Agent, { modelList, findings }: Catalogue): { name?: string; origin: string } {
  const { all, own } = agent;
  const { model = modelList[0]?.modelName, provider } = all.values;
  const engine = chooseEngine(agent);
  const fixed = OWN_MODELS[engine];
  if (fixed) {
    const { setting } = fixed;
    if (own.sets("model")) {
      findings.generalNotice(`model (${own.sourceOf("model")}) has no effect on ${engine}, which runs ${setting}`);
    }
    return { name: nameAt(fixed.provider, all.values[setting], []), origin: `${setting} (${all.sourceOf(setting)})` };
  }
  if (provider && !model)
    findings.generalNotice(`provider (${all.sourceOf("provider")}) has no effect without a model`);
  return {
    name: model && provider ? nameAt(provider, model, modelList) : model,
    origin: `model (${all.sets("model") ? all.sourceOf("model") : "the first of modelList"})`,
  };
}

export function chooseModels(agent: Agent, catalogue: Catalogue, ownEnv: Map<string, string>, needs: Needs): Choices {
  const { all } = agent;
  const { modelList } = catalogue;
  const resolve = (name: string, origin: string): NamedModel => {
    const endpoints = findTargets(name, modelList).map((target) => resolveEndpoint(target, catalogue, ownEnv, needs));
    return endpoints.length > 0 ? { kind: "endpoints", endpoints, origin } : selectorOf(name, origin, catalogue);
  };
  const listed = (key: "modelFallbacks" | "imageModel" | "imageModelFallbacks" | "consolidationModel") =>
    [all.values[key] ?? []].flat().map((name) => resolve(name, `${key} (${all.sourceOf(key)})`));

  const { thinking } = all.values;
  const { name, origin } = usualModel(agent, catalogue);
  const tiers = tiersOf(agent, catalogue).map(([tier, name]) => [tier, resolve(name, `${tier} (agents.modelTiers)`)]);
  return {
    model: name ? resolve(name, origin) : { kind: "default" },
    modelFallbacks: listed("modelFallbacks"),
    imageModels: [...listed("imageModel"), ...listed("imageModelFallbacks")],
    tiers: tiers.length > 0 ? Object.fromEntries(tiers) : undefined,
    consolidationModel: listed("consolidationModel")[0],
    thinking: thinking ?? (name ? findTargets(name, modelList)[0]?.thinking : undefined),
  };
}
