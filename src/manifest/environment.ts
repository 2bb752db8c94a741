import { isDeepStrictEqual } from "node:util";
import { type Findings, wrongValue } from "./findings.ts";
import { agentSettings } from "./settings.ts";
import { type Given, type Scalar, type Setting, snakeCase } from "./shapes.ts";
import type { Environment } from "./types.ts";

/** The first wins. */
export const PREFIXES = ["ORCHESTRATOR_AGENTS_DEFAULTS_", "PICOCLAW_AGENTS_DEFAULTS_"];

export const variableNames = (prefix: string, name: string, { also = [] }: Setting): string[] =>
  [name, ...also].map((key) => prefix + snakeCase(key).toUpperCase());

/** A variable is always text: it is tried as that, and then as the number or boolean that it spells. */
function parseText({ schema }: Scalar, text: string): unknown {
  const spelt = /^(-?\d+(\.\d+)?)$/.test(text) ? Number(text) : /^(true|false)$/.test(text) ? text === "true" : text;
  return schema.safeParse(text).data ?? schema.safeParse(spelt).data;
}

/** The value that a setting's variables under one prefix agree on. */
function readVariables(names: string[], shape: Scalar, env: Environment, findings: Findings): unknown {
  let first: { name: string; value: unknown } | undefined;
  for (const name of names) {
    const text = env[name]?.trim();
    if (!text) continue;
    const value = parseText(shape, text);
    if (value === undefined) findings.errorElsewhere(`environment: ${name}: ${wrongValue(shape, text)}`);
    else if (!first) first = { name, value };
    else if (!isDeepStrictEqual(first.value, value)) {
      findings.errorElsewhere(`environment: ${name}: differs from ${first.name}, the same setting; keep one`);
    }
  }
  return first?.value;
}

export function agentSettingsIn(env: Environment, findings: Findings): Given<typeof agentSettings> {
  const entries = Object.entries(agentSettings).map(([name, setting]) => {
    const values = PREFIXES.map((prefix) =>
      readVariables(variableNames(prefix, name, setting), setting.shape, env, findings),
    );
    return [name, values.find((value) => value !== undefined)];
  });
  return Object.fromEntries(entries);
}
