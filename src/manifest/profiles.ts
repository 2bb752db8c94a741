import { type Findings, unknownName } from "./findings.ts";
import type { AgentValues } from "./levels.ts";
import { PROFILE_VARIABLES } from "./setting-variables.ts";
import type { Environment } from "./types.ts";

export type Profiles = Map<string, AgentValues>;

export interface ProfileChoice {
  name: string;
  source: string;
}

/** What is wrong with this name, if one is given. */
export const unknownProfile = (name: string | undefined, profiles: Profiles): string | undefined =>
  name && !profiles.has(name) ? unknownName("profile", name, [...profiles.keys()]) : undefined;

/** The profile of each agent that names none. */
export function profileIn(env: Environment, profiles: Profiles, findings: Findings): ProfileChoice | undefined {
  for (const variable of PROFILE_VARIABLES) {
    const name = env[variable]?.trim();
    if (!name) continue;
    const unknown = unknownProfile(name, profiles);
    if (unknown) findings.errorElsewhere(`environment: ${variable}: ${unknown}`);
    return { name, source: `environment ${variable}` };
  }
  return undefined;
}
