// Values that arrive as text: in a variable, a flag or `config set`.
import { wrongValue } from "./findings.ts";
import { allowedBy, type Scalar, type Shape } from "./shapes.ts";

/** `json` is how the manifest would hold the value, and `value` what the reader would make of that. */
type Reading = { json: unknown; value: unknown } | { error: string };

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const BOOLEANS = new Map(Object.entries({ true: true, false: false, 1: true, 0: false }));

/** The text is tried as it stands, and then as the number or boolean that it spells. */
function readScalar(shape: Scalar, text: string): Reading {
  const number = NUMBER.test(text) ? Number(text) : undefined;
  if (number !== undefined && number === shape.inherit) return { json: number, value: undefined };
  for (const json of [text, number, BOOLEANS.get(text.toLowerCase())]) {
    const { success, data } = shape.schema.safeParse(json);
    if (success) return { json, value: data };
  }
  return { error: wrongValue(shape, number ?? text) };
}

function itemsOf(text: string): string[] | undefined {
  if (!text.startsWith("[")) return text.split(",").flatMap((item) => item.trim() || []);
  try {
    const items: unknown[] = JSON.parse(text);
    return items.every((item) => typeof item === "string") ? items : undefined;
  } catch {
    return undefined;
  }
}

/** Reads a single value, or a list of them in JSON or with commas between. */
export function readText(shape: Shape, text: string): Reading {
  if (shape.form === "scalar") return readScalar(shape, text);
  if (shape.form !== "list") return { error: `must be ${allowedBy(shape)}` };
  const items = itemsOf(text.trim());
  if (!items) return { error: 'must be a list, written as a,b or ["a", "b"]' };
  const list = { json: [] as unknown[], value: [] as unknown[] };
  for (const [index, item] of items.entries()) {
    const reading = readText(shape.item, item);
    if ("error" in reading) return { error: `item ${index + 1} ${reading.error}` };
    list.json.push(reading.json);
    list.value.push(reading.value);
  }
  return list;
}
