// From a key as typed, such as `clawas.workers.coder.model`, to the entries that it means.
import { badInput } from "../../system/failure.ts";
import { agentSettings } from "../agent-settings.ts";
import { unknownKey, unknownName } from "../findings.ts";
import { childKey } from "../reader.ts";
import { manifestSettings } from "../settings.ts";
import { allowedBy, anything, type Dictionary, namesBySpelling, type Section, type Shape } from "../shapes.ts";
import type { Entry } from "./document.ts";

export interface Step {
  /** The positions of the entries that it names. There are several if a key is given twice. */
  found: number[];
  /** The key for a new entry. Unset in a list. */
  key: string | undefined;
  shape: Shape;
  /** The whole key up to here, for messages. */
  label: string;
  /** The parts of the typed key that are left. */
  rest: string[];
}

const PART = /(?:^|\.)([^.[\]]+)|\["([^"]+)"\]|\[([^[\]"]+)\]/gy;

export function partsOf(typed: string): string[] {
  const matches = [...typed.matchAll(PART)];
  const parts = matches.map(([, dotted, inQuotes, inBrackets]) => dotted ?? inQuotes ?? inBrackets ?? "");
  const [first] = parts;
  // A key with = in it is not quoted back: it may be a whole `NAME=secret`.
  if (!first || typed.includes("=") || matches.map(([whole]) => whole).join("") !== typed) {
    throw badInput("The key must be a dotted path, such as agents.defaults.maxTokens, with the value after a space.");
  }
  const bare = !namesBySpelling(manifestSettings).has(first) && namesBySpelling(agentSettings).has(first);
  return bare ? ["agents", "defaults", ...parts] : parts;
}

const positions = <T>(items: T[], fits: (item: T) => boolean): number[] =>
  items.flatMap((item, index) => (fits(item) ? index : []));

/** Ids and names may hold dots, so the longest run of parts that spells one that exists is taken. */
function takeName(parts: string[], existing: (string | undefined)[]): [name: string, rest: string[]] {
  const last = parts.findLastIndex((_, index) => existing.includes(parts.slice(0, index + 1).join(".")));
  const count = Math.max(last, 0) + 1;
  return [parts.slice(0, count).join("."), parts.slice(count)];
}

function inSection({ settings }: Section, entries: Entry[], [typed = "", ...rest]: string[], parent: string): Step {
  const names = namesBySpelling(settings);
  const name = names.get(typed);
  const found = positions(entries, ({ key = "" }) => (name ? names.get(key) === name : key === typed));
  const label = childKey(parent, entries[found[0] ?? -1]?.key ?? typed);
  // An unknown key that is in the file can still be removed.
  if (!name && found.length === 0) {
    const allowed = parent ? names : new Map([...names, ...namesBySpelling(agentSettings)]);
    throw badInput(`${label}: ${unknownKey(typed, allowed)}`);
  }
  return { found, key: typed, shape: (name && settings[name]?.shape) || anything, label, rest };
}

function inDictionary(shape: Dictionary, entries: Entry[], parts: string[], parent: string): Step {
  const keys = entries.map(({ key }) => key);
  const [typed, rest] = takeName(parts, keys);
  const mainName = (key: string | undefined) => shape.name.schema.safeParse(key).data ?? key;
  const found = positions(keys, (key) => mainName(key) === mainName(typed));
  return { found, key: typed, shape: shape.item, label: childKey(parent, typed), rest };
}

/** A worker's id, or a model's alias. */
function nameOf({ value }: Entry): string | undefined {
  const { id, modelName, model_name } = Object(value);
  return [id, modelName, model_name].find((name) => typeof name === "string");
}

function inList(shape: Shape, entries: Entry[], parts: string[], parent: string): Step {
  const names = entries.map(nameOf);
  const [typed, rest] = takeName(parts, names);
  const step = { key: undefined, shape, label: childKey(parent, typed), rest };
  const found = positions(names, (name) => name === typed);
  if (found.length === 1) return { ...step, found };
  if (found.length > 1)
    throw badInput(`${step.label}: names entries ${found.join(" and ")}; give one of those numbers`);
  if (!/^\d+$/.test(typed)) {
    const known = names.filter((name) => name !== undefined);
    throw badInput(`${parent}: ${unknownName(parent.endsWith("workers") ? "worker" : "name", typed, known)}`);
  }
  const index = Number(typed);
  if (index > entries.length) throw badInput(`${step.label}: is past the end; a new entry is number ${entries.length}`);
  return { ...step, found: index < entries.length ? [index] : [] };
}

/** Follows the first of `parts` into a value of this shape, which holds `entries`. */
export function stepInto(shape: Shape, entries: Entry[], parts: string[], parent: string): Step {
  if (shape.form === "section") return inSection(shape, entries, parts, parent);
  if (shape.form === "dictionary") return inDictionary(shape, entries, parts, parent);
  if (shape.form === "list") return inList(shape.item, entries, parts, parent);
  throw badInput(`${parent}: has no keys, and must be ${allowedBy(shape)}`);
}
