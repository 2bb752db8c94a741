import { agentSettings } from "./agent-settings.ts";
import { fill, type Given, type Setting } from "./shapes.ts";

export type AgentValues = Given<typeof agentSettings>;
export type AgentSetting = keyof typeof agentSettings;

/** One place in which agent settings stand. */
export interface Level {
  values: AgentValues;
  /** As users see it: `flag --model`, `profile coder`, `environment NAME`. */
  sourceOf(name: AgentSetting): string;
}

export const levelOf = (source: string, values: AgentValues = {}): Level => ({ values, sourceOf: () => source });

/** Levels, highest first, with the built-in defaults below them. */
export class Levels {
  readonly values;
  readonly #levels: Level[];

  constructor(levels: Level[]) {
    this.#levels = levels;
    this.values = fill(agentSettings, ...levels.map(({ values }) => values));
  }

  sets(name: AgentSetting): boolean {
    return this.#giving(name).length > 0;
  }

  sourceOf(name: AgentSetting): string {
    const setting: Setting = agentSettings[name];
    const sources = this.#giving(name).map((level) => level.sourceOf(name));
    return (setting.addsUp ? sources.join(" + ") : sources[0]) || "built-in";
  }

  #giving(name: AgentSetting): Level[] {
    return this.#levels.filter(({ values }) => values[name] !== undefined);
  }
}
