import { isDeepStrictEqual } from "node:util";
import { agentSettings } from "./agent-settings.ts";
import type { Findings } from "./findings.ts";
import { readText } from "./from-text.ts";
import type { Level } from "./levels.ts";
import { PREFIXES } from "./setting-variables.ts";
import { type Setting, type Shape, snakeCase } from "./shapes.ts";
import type { Environment } from "./types.ts";

export const variableNames = (prefix: string, name: string, { also = [] }: Setting): string[] =>
  [name, ...also].map((key) => prefix + snakeCase(key).toUpperCase());

/** The value that a setting's variables under one prefix agree on. */
function readVariables(variables: string[], shape: Shape, env: Environment, findings: Findings) {
  let first: { variable: string; value: unknown } | undefined;
  for (const variable of variables) {
    const text = env[variable]?.trim();
    if (!text) continue;
    const refuse = (why: string) => findings.errorElsewhere(`environment: ${variable}: ${why}`);
    const reading = readText(shape, text);
    if ("error" in reading) refuse(reading.error);
    else if (!first) first = { variable, value: reading.value };
    else if (!isDeepStrictEqual(first.value, reading.value)) {
      refuse(`differs from ${first.variable}, the same setting; keep one`);
    }
  }
  return first;
}

export function environmentLevel(env: Environment, findings: Findings): Level {
  const values: Record<string, unknown> = {};
  const variables = new Map<string, string>();
  for (const [name, setting] of Object.entries(agentSettings)) {
    const [found] = PREFIXES.flatMap(
      (prefix) => readVariables(variableNames(prefix, name, setting), setting.shape, env, findings) ?? [],
    );
    if (!found) continue;
    values[name] = found.value;
    variables.set(name, found.variable);
  }
  return { values, sourceOf: (name) => `environment ${variables.get(name)}` };
}
