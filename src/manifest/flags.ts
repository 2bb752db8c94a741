import { isDeepStrictEqual } from "node:util";
import { agentSettings } from "./agent-settings.ts";
import { unknownKey } from "./findings.ts";
import { readText } from "./from-text.ts";
import type { AgentSetting, Level } from "./levels.ts";
import { childKey } from "./reader.ts";
import { namesBySpelling } from "./shapes.ts";
import type { Flags } from "./types.ts";

/** The flags that are right, as a level and as the manifest would hold them, and a line for each that is wrong. */
export function readFlags(given: Flags["values"]): { level: Level; json: Record<string, unknown>; errors: string[] } {
  const names = namesBySpelling(agentSettings);
  const values: Record<string, unknown> = {};
  const json: Record<string, unknown> = {};
  const flags = new Map<string, string>();
  const errors: string[] = [];
  for (const { flag, key, text } of given) {
    const name = names.get(key) as AgentSetting | undefined;
    const refuse = (why: string) => errors.push(`flag ${flag}: ${childKey("", key)}: ${why}`);
    if (!name) refuse(key === "profile" ? "is chosen with --profile" : unknownKey(key, names));
    if (!name || text.trim() === "") continue;
    const reading = readText(agentSettings[name].shape, text.trim());
    if ("error" in reading) {
      refuse(reading.error);
    } else if (!flags.has(name)) {
      flags.set(name, flag);
      values[name] = reading.value;
      json[name] = reading.json;
    } else if (!isDeepStrictEqual(values[name], reading.value)) {
      refuse(`is given twice (first with ${flags.get(name)}) with different values; keep one`);
    }
  }
  return { level: { values, sourceOf: (name) => `flag ${flags.get(name)}` }, json, errors };
}
