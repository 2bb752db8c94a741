// What `config show` and `doctor` ask of a running fleet.
import { isDeepStrictEqual } from "node:util";
import { explainSettings } from "../../manifest/index.ts";
import type { AgentSetting } from "../../manifest/levels.ts";
import { settingVariablesIn } from "../../manifest/setting-variables.ts";
import type { PersonParams } from "../../protocol/methods.ts";
import type { Explained, ExplainedAgent } from "../../protocol/setting-methods.ts";
import { isStale } from "../lanes/machine.ts";
import type { Supervisor } from "../supervisor.ts";
import { MAIN } from "../wording.ts";
import type { Methods } from "./person.ts";

/** The supervisor applies these itself, so a change holds before the lane restarts. */
const LIVE: string[] = [
  "maxDailyTokens",
  "maxDailyCost",
  "maxChainMessages",
  "maxMediaSize",
  "maxSubagentDepth",
  "semanticCacheTtl",
  "freezeTimeout",
  "sleepAfter",
] satisfies AgentSetting[];

type Settings = ExplainedAgent["settings"];

function withPending(started: Settings, saved: Settings): Settings {
  const inForce = (name: string, next: Explained): Explained => {
    const held = started[name] ?? { value: null, source: "built-in" };
    return LIVE.includes(name) || isDeepStrictEqual(held.value, next.value) ? next : { ...held, next };
  };
  return Object.fromEntries(Object.entries(saved).map(([name, next]) => [name, inForce(name, next)]));
}

function explainAgent(supervisor: Supervisor, id: string, { flags, env }: PersonParams<"settings">): ExplainedAgent {
  const { configuration, fleet, place } = supervisor;
  const { inputs } = configuration;
  if (id === MAIN) return explainSettings(place.root, inputs.sources, env ?? inputs.env, id, flags);
  const own = inputs.flags[id];
  const saved = explainSettings(place.root, inputs.sources, inputs.env, id, flags ? { ...flags, env: own?.env } : own);
  const lane = fleet.lane(id);
  const launch = !flags && lane.process && isStale(lane) && configuration.inputsOf(lane.process.config);
  if (!launch) return { ...saved, host: fleet.addressee(id)?.host };
  const started = explainSettings(place.root, launch.sources, launch.env, id, launch.flags[id]);
  return { ...saved, settings: withPending(started.settings, saved.settings) };
}

export const settingMethods = (supervisor: Supervisor): Methods<"settings"> => ({
  settings(params) {
    const { configuration, fleet } = supervisor;
    // The watch may not have seen a save yet.
    if (configuration.isOutdated()) supervisor.reload();
    // `doctor` reads this copy, since it needs the keys.
    if (!fleet.closing) configuration.save();
    return {
      manifestError: configuration.error,
      variables: settingVariablesIn(configuration.env),
      stale: fleet.ids().filter((id) => isStale(fleet.lane(id))),
      agent: params.worker ? explainAgent(supervisor, params.worker, params) : null,
    };
  },
});
