import { agentSettings } from "./agent-settings.ts";
import { fill, type Given } from "./shapes.ts";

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
    return this.#deciding(name) !== undefined;
  }

  sourceOf(name: AgentSetting): string {
    return this.#deciding(name)?.sourceOf(name) ?? "built-in";
  }

  #deciding(name: AgentSetting): Level | undefined {
    return this.#levels.find(({ values }) => values[name] !== undefined);
  }
}
