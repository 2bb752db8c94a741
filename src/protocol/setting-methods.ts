// The settings that a running fleet goes by. No result holds a secret.
import * as z from "zod";

export const flagsParam = z.strictObject({
  profile: z.string().optional(),
  values: z.array(z.strictObject({ flag: z.string(), key: z.string(), text: z.string() })),
});

export const settingParams = {
  /** `flags` stand in for the lane's own. `env` is the caller's, to compare with the fleet's. */
  settings: z.strictObject({
    worker: z.string().min(1).optional(),
    flags: flagsParam.optional(),
    env: z.record(z.string(), z.string().optional()).optional(),
  }),
};

export interface SettingResults {
  settings: SettingsInForce;
}

export interface SettingsInForce {
  /** Set while the saved manifest is broken and the last good one is in force. */
  manifestError: string | null;
  /** The names of the variables that hold agent settings in the fleet's environment. */
  variables: string[];
  /** The names of the settings' variables and keys that the caller's environment has otherwise. */
  differing: string[];
  /** The lanes that have yet to restart to take a change. */
  stale: string[];
  /** Null if no worker was named. */
  agent: ExplainedAgent | null;
}

export interface ExplainedAgent {
  settings: Record<string, Explained>;
  /** Set if a pool was named: the lane of it that is described. */
  replica?: string;
  /** What is wrong with its flags, which are then left out. */
  flagError?: string;
  /** The names of the variables that hold settings, and that `restart` gave to this lane alone. */
  variables?: string[];
  /** Set if another machine runs it, under that machine's manifest and environment. */
  host?: string;
}

export interface Explained {
  /** As the user would write it. Null if it is unset. */
  value: unknown;
  source: string;
  /** The fleet's daily cap, where it applies besides the agent's own. */
  fleet?: Explained;
  /** What takes its place when the lane restarts. */
  next?: Explained;
  /** What it would be in the caller's environment, where that makes a difference. */
  shell?: Explained;
}
