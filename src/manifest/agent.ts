// Which levels one agent takes its settings from.
import { commandLevels } from "./command-lanes.ts";
import { environmentLevel } from "./environment.ts";
import { Findings } from "./findings.ts";
import { readFlags } from "./flags.ts";
import { type Level, Levels, levelOf } from "./levels.ts";
import { type ProfileChoice, type Profiles, profileIn, unknownProfile } from "./profiles.ts";
import type { GivenWorker } from "./replicas.ts";
import type { Environment, LaneFlags } from "./types.ts";

/** The id of the agent that `chat` runs. */
export const MAIN = "main";

/** What every agent may inherit. */
export interface Inheritance {
  profiles: Profiles;
  defaultProfile: ProfileChoice | undefined;
  /** The environment, then `agents.defaults`. */
  fleetLevels: Level[];
}

export interface Agent {
  given: GivenWorker;
  profile: ProfileChoice | undefined;
  /** Its flags, its entry and its profile. */
  own: Levels;
  fleet: Levels;
  /** `own`, then `fleet`. */
  all: Levels;
  flagError: string | undefined;
  shellEnv: Environment | undefined;
}

/** A flag or a variable of its own that is wrong is left out, and told in `flagError`. */
export function agentOf(given: Agent["given"], flags: LaneFlags | undefined, inheritance: Inheritance): Agent {
  const { profiles } = inheritance;
  const [shellEnv, findings] = [flags?.env, new Findings("")];
  const defaultProfile = (shellEnv && profileIn(shellEnv, profiles, findings)) ?? inheritance.defaultProfile;
  const fleetLevels = [...(shellEnv ? [environmentLevel(shellEnv, findings)] : []), ...inheritance.fleetLevels];
  const { level: flagLevel, errors } = readFlags(flags?.values ?? []);
  const unknown = unknownProfile(flags?.profile, profiles);
  if (unknown) errors.unshift(`flag --profile: ${unknown}`);

  const source = `worker ${given.pool ?? given.id}`;
  const choice = (name: string | undefined, source: string) =>
    name && profiles.has(name) ? { name, source } : undefined;
  const profile = choice(flags?.profile, "flag --profile") ?? choice(given.profile, source) ?? defaultProfile;
  const own = [
    flagLevel,
    // Every worker has a cwd, which hides the `workspace` of the levels below.
    ...(given.id === MAIN ? [] : [levelOf(source, { ...given, workspace: given.cwd })]),
    ...(profile ? [levelOf(`profile ${profile.name}`, profiles.get(profile.name))] : []),
  ];
  const agent = {
    given,
    profile,
    own: new Levels(own),
    fleet: new Levels(fleetLevels),
    all: new Levels([...own, ...fleetLevels]),
    flagError: [...errors, ...findings.errors()].join("\n") || undefined,
    shellEnv,
  };
  if (agent.all.values.engine !== "command") return agent;
  return { ...agent, ...commandLevels(agent.all, profile && profile === defaultProfile ? own.slice(0, -1) : own) };
}
