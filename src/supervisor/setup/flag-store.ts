import { isSettingVariable, pickVariables } from "../../manifest/setting-variables.ts";
import type { Environment, LaneFlags } from "../../manifest/types.ts";
import type { LaneRecords } from "../../store/lane-records.ts";

/**
 * What `up` and `restart` gave to single lanes. The database has the flags and the variables that hold settings, and
 * drops them when a lane is stopped. The other variables may be keys, so they stay out of it, and go when those do.
 */
export class FlagStore {
  readonly #lanes: LaneRecords;
  readonly #environments: Map<string, Environment | undefined>;

  constructor(lanes: LaneRecords, saved: Record<string, LaneFlags>) {
    this.#lanes = lanes;
    this.#environments = new Map(Object.entries(saved).map(([id, { env }]) => [id, env]));
  }

  all(): Record<string, LaneFlags> {
    const entries = this.#lanes.all().flatMap(({ id, flags: stored }) => {
      if (!stored) return [];
      const flags: LaneFlags = JSON.parse(stored);
      return [[id, flags.env ? { ...flags, env: { ...this.#environments.get(id), ...flags.env } } : flags]];
    });
    return Object.fromEntries(entries);
  }

  set(id: string, { env = {}, ...flags }: LaneFlags): void {
    const settings = Object.keys(env).length > 0 ? pickVariables(env, isSettingVariable) : undefined;
    const isEmpty = !settings && flags.profile === undefined && flags.values.length === 0;
    this.#lanes.set(id, "flags", isEmpty ? null : JSON.stringify({ ...flags, env: settings }));
    this.#environments.set(id, env);
  }
}
