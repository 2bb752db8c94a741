// What `config show` and `doctor` ask of a running fleet.
import { isDeepStrictEqual } from "node:util";
import { explainSettings } from "../../manifest/index.ts";
import type { AgentSetting } from "../../manifest/levels.ts";
import { settingVariablesIn } from "../../manifest/setting-variables.ts";
import type { LaneFlags } from "../../manifest/types.ts";
import type { PersonParams } from "../../protocol/methods.ts";
import type { Explained, ExplainedAgent } from "../../protocol/setting-methods.ts";
import { Failure } from "../../system/failure.ts";
import { isStale } from "../lanes/machine.ts";
import type { Inputs } from "../setup/saved-inputs.ts";
import type { Supervisor } from "../supervisor.ts";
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

const UNSET: Explained = { value: null, source: "built-in" };

function withPending(started: Settings, saved: Settings): Settings {
  const inForce = (name: string, next: Explained): Explained => {
    const held = started[name] ?? UNSET;
    return LIVE.includes(name) || isDeepStrictEqual(held.value, next.value) ? next : { ...held, next };
  };
  return Object.fromEntries(Object.entries(saved).map(([name, next]) => [name, inForce(name, next)]));
}

/** Notes beside each setting what the caller's environment would make of it, if that is not what the fleet's does. */
function withShell(shown: Settings, saved: Settings, inShell: Settings): Settings {
  const noted = Object.entries(shown).map(([name, held]) => {
    const [ours, theirs] = [saved[name], inShell[name] ?? UNSET];
    const isSame = isDeepStrictEqual([ours?.value, ours?.fleet?.value], [theirs.value, theirs.fleet?.value]);
    return [name, isSame ? held : { ...held, shell: theirs }];
  });
  return Object.fromEntries(noted);
}

function explainAgent(supervisor: Supervisor, name: string, { flags, env }: PersonParams<"settings">): ExplainedAgent {
  const { configuration, fleet, place } = supervisor;
  // Flags and variables are given to a pool's lanes, and never to the pool.
  const replica = fleet.manifest.workers.find(({ pool }) => pool === name)?.id;
  const id = replica ?? name;
  const explain = ({ sources, env }: Inputs, given?: LaneFlags) => explainSettings(place.root, sources, env, id, given);
  const { inputs } = configuration;
  const own = inputs.flags[id];
  const given = flags ? { ...flags, env: own?.env } : own;
  const saved = explain(inputs, given);
  let { settings } = saved;

  const lane = fleet.lane(id);
  const launch = !flags && lane.process && isStale(lane) && configuration.inputsOf(lane.process.config);
  if (launch) settings = withPending(explain(launch, launch.flags[id]).settings, settings);
  try {
    const inShell = env && explain({ ...inputs, env }, given && { ...given, env: undefined });
    if (inShell) settings = withShell(settings, saved.settings, inShell.settings);
  } catch (error) {
    // A bad variable of the caller's is among the `differing`, and must not hide what is in force.
    if (!(error instanceof Failure)) throw error;
  }
  return {
    ...saved,
    settings,
    replica,
    variables: settingVariablesIn(own?.env ?? {}),
    host: fleet.addressee(id)?.host,
  };
}

export const settingMethods = (supervisor: Supervisor): Methods<"settings"> => ({
  settings(params) {
    const { configuration, fleet, store } = supervisor;
    // The watch may not have seen a save yet.
    if (configuration.isOutdated()) supervisor.reload();
    // `doctor` reads the saved copy, since it needs the keys. The copy must never be ahead of the database.
    store.db.flush();
    if (!fleet.closing) configuration.save();
    return {
      manifestError: configuration.error,
      variables: settingVariablesIn(configuration.env),
      differing: params.env ? configuration.differingIn(params.env) : [],
      stale: fleet.ids().filter((id) => isStale(fleet.lane(id))),
      agent: params.worker ? explainAgent(supervisor, params.worker, params) : null,
    };
  },
});
