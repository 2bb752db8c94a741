import { posix } from "node:path";
import { nearNames } from "../system/near-names.ts";
import { type Access, keysForPi, resolveEndpoint, withoutUnset } from "./endpoints.ts";
import { type Findings, quoted } from "./findings.ts";
import { findTargets } from "./models.ts";
import { isPiSource } from "./paths.ts";
import { childKey, type Reader } from "./reader.ts";
import { agentSettings, type fleetSettings, type modelEntrySettings, workerSettings } from "./settings.ts";
import { type Filled, fill, type Given } from "./shapes.ts";
import type { ModelChoice, Worker } from "./types.ts";
import { Needs } from "./variables.ts";

/** All that a worker draws on besides its own settings. */
export interface Surroundings extends Access {
  absolute(path: string): string;
  modelList: Given<typeof modelEntrySettings>[];
  /** The levels of agent settings below the worker's own, highest first. */
  inherited: (Given<typeof agentSettings> | undefined)[];
}

/** The checks that look beyond one worker. They run on a manifest with other errors too, so any key may be absent. */
export function checkWorkers(fleet: Filled<typeof fleetSettings>, reader: Reader, findings: Findings): void {
  const firstById = new Map<string, string>();
  const homes = new Map<string, string>();
  for (const worker of fleet.workers ?? []) {
    const { id }: Partial<typeof worker> = worker;
    const key = reader.placeOf(worker)?.key ?? "";
    if (!reader.placeOfSetting(worker, "cwd")) {
      homes.set(childKey(key, "cwd"), `for a home of its own, use ${quoted(posix.join(fleet.baseDir, id ?? "<id>"))}`);
    }
    const idPlace = reader.placeOfSetting(worker, "id");
    if (!id || !idPlace) continue;
    const first = firstById.get(id.toLowerCase());
    if (first)
      findings.error(idPlace, `${quoted(id)} is already the id of ${first}; ids must differ in more than case`);
    else firstById.set(id.toLowerCase(), key);
  }
  findings.advise(homes);
}

function expandEnv(templates: Map<string, string> | undefined, needs: Needs): Map<string, string> {
  const env = new Map<string, string>();
  for (const [name, template] of templates ?? []) {
    const value = needs.expand(template, `env.${name}`);
    if (value !== undefined) env.set(name, value);
  }
  return env;
}

/** Pi matches selectors loosely, so a misspelt alias could run some other model without a word. */
function warnOfNearAlias(selector: string, { modelList, findings }: Surroundings): void {
  const [alias] = nearNames(
    selector,
    modelList.map(({ modelName }) => modelName),
  );
  if (!alias) return;
  findings.generalNotice(
    `model ${quoted(selector)} is not in modelList, so Pi picks it; did you mean ${quoted(alias)}?`,
  );
}

/** The result holds only what this worker uses, in a fixed order: a lane restarts when its result changes. */
export function resolveWorker(given: Given<typeof workerSettings>, around: Surroundings): Worker {
  const own = fill(workerSettings, given);
  const { model: named, thinking, ...plainAgentSettings } = fill(agentSettings, given, ...around.inherited);
  const needs = new Needs(around.variables);
  const ownEnv = expandEnv(own.env, needs);

  const name = named ?? around.modelList[0]?.modelName;
  const targets = name ? findTargets(name, around.modelList) : [];
  if (name && targets.length === 0) warnOfNearAlias(name, around);
  const endpoints = targets.map((target) => resolveEndpoint(target, around, ownEnv, needs));
  const pickedByPi: ModelChoice = name ? { kind: "selector", selector: name } : { kind: "default" };
  const env = new Map([...(endpoints.length > 0 ? [] : keysForPi(around)), ...ownEnv]);

  return withoutUnset({
    id: own.id,
    title: own.title ?? own.id,
    emoji: own.emoji,
    description: own.description,
    instructions: own.instructions,
    cwd: around.absolute(own.cwd),
    enabled: own.enabled,
    autostart: own.autostart,
    startupPrompt: own.startupPrompt,
    reportMode: own.reportMode,
    extensions: (own.extensions ?? []).map((source) => (isPiSource(source) ? source : around.absolute(source))),
    env: Object.fromEntries([...env].sort(([a], [b]) => (a < b ? -1 : 1))),
    model: endpoints.length > 0 ? { kind: "endpoints", endpoints } : pickedByPi,
    thinking: thinking ?? targets[0]?.thinking,
    ...plainAgentSettings,
    problem: needs.problem(),
  });
}
