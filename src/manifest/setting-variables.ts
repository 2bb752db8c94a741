// The variables that hold agent settings. The CLI needs these without the manifest's reader.
import type { Environment } from "./types.ts";

/** In both lists, the first wins. */
export const PREFIXES = ["ORCHESTRATOR_AGENTS_DEFAULTS_", "PICOCLAW_AGENTS_DEFAULTS_"];
export const PROFILE_VARIABLES = ["ORCHESTRATOR_PROFILE", "GRIP_PROFILE"];

export const isSettingVariable = (name: string): boolean =>
  PROFILE_VARIABLES.includes(name) || PREFIXES.some((prefix) => name.startsWith(prefix));

export const pickVariables = (env: Environment, keep: (name: string) => boolean): Environment =>
  Object.fromEntries(Object.entries(env).filter(([name]) => keep(name)));

/** The names of those that are set. */
export const settingVariablesIn = (env: Environment): string[] =>
  Object.keys(env).filter((name) => isSettingVariable(name) && env[name]?.trim());
