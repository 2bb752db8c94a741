import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { manifestJsonSchema, parseManifest } from "../src/manifest/index.ts";
import { referencePage } from "../src/manifest/reference-page.ts";
import { Failure } from "../src/system/failure.ts";

fc.configureGlobal({ seed: 7, numRuns: 300 });

const parse = (manifest: string, secrets = "") => parseManifest("/p", { manifest, secrets }, { HOME: "/h" });
const schema = z.fromJSONSchema(manifestJsonSchema());

const prose = fc.string({ unit: "binary", minLength: 1 }).filter((text) => !text.includes("\0"));
const word = fc.stringMatching(/^[a-z]{1,8}$/);
const limit = fc.oneof(fc.integer({ min: 2, max: 9999 }), fc.constant("unlimited"));
const someOf = (fields: Record<string, fc.Arbitrary<unknown>>, ...requiredKeys: string[]) =>
  fc.record(fields, { requiredKeys });

const agent = {
  model: fc.constantFrom("fast", "p/m:low", "sonnet"),
  thinking: fc.constantFrom("off", "high", null, ""),
  modelFallbacks: fc.array(fc.constantFrom("fast", "p/n", "haiku"), { maxLength: 2 }),
  maxDailyTokens: limit,
  maxChainMessages: limit,
  freezeTimeout: limit,
};
const worker = someOf(
  {
    id: word.map((name) => `w-${name}`),
    cwd: word,
    startupPrompt: prose,
    reportMode: fc.constantFrom("auto", "off", null),
    extensions: fc.array(word, { maxLength: 2 }),
    env: someOf({ NAME: fc.oneof(word, fc.integer(), fc.boolean(), fc.constant(null)) }),
    ...agent,
  },
  "id",
  "cwd",
);
const access = { apiKey: word, apiBase: fc.constantFrom("http://host.test/v1", "${BASE}") };
const manifests = someOf({
  clawas: someOf({ tmuxSession: word, workers: fc.uniqueArray(worker, { selector: ({ id }) => id, maxLength: 4 }) }),
  clawa: someOf({ humanName: word, controlSocketDir: word }),
  agents: someOf({
    defaults: someOf(agent),
    profiles: someOf({ p: someOf({ ...agent, maxTokens: fc.nat(1), temperature: fc.constantFrom(-1, 0) }) }),
    modelTiers: someOf({ enabled: fc.boolean(), low: agent.model }),
  }),
  providers: someOf({ p: someOf(access) }),
  modelList: fc.array(someOf({ modelName: fc.constant("fast"), model: word, ...access }, "modelName", "model")),
});

const ALIASES: Record<string, string> = { cwd: "workspace", startupPrompt: "initialPrompt" };

/** The same settings, with each key spelt and placed as the dice say. */
function respell(value: unknown, dice: Iterator<boolean>): unknown {
  if (Array.isArray(value)) return value.map((item) => respell(item, dice));
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, item]) => {
    const name = (dice.next().value && ALIASES[key]) || key;
    const snake = name.replace(/(?<=[a-z])[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
    return [dice.next().value ? snake : name, respell(item, dice)];
  });
  return Object.fromEntries(dice.next().value ? entries.reverse() : entries);
}

test("spelling, key order and layout change nothing, and the schema accepts each", () => {
  fc.assert(
    fc.property(manifests, fc.infiniteStream(fc.boolean()), (manifest, dice) => {
      const respelt = respell(manifest, dice);
      const text = JSON.stringify(respelt, null, "\t")
        .replace(/(?<![[{])\n(?=\t*[\]}])/g, ",\n")
        .replaceAll("\n", ' // "note",\r\n');
      expect(JSON.stringify(parse(text))).toBe(JSON.stringify(parse(JSON.stringify(manifest))));
      expect(schema.safeParse(respelt).error).toBeUndefined();
    }),
  );
});

test("a worker resolves the same whatever other workers there are", () => {
  fc.assert(
    fc.property(manifests, worker, (manifest, added) => {
      const { workers = [] } = (manifest.clawas ?? {}) as { workers?: object[] };
      const resolve = (list: object[]) => parse(JSON.stringify({ ...manifest, clawas: { workers: list } }, null, 1));
      expect(resolve([{ ...added, id: "new" }, ...workers]).workers.slice(1)).toStrictEqual(resolve(workers).workers);
    }),
  );
});

test("damaged files are read, or refused with a place on every line", () => {
  const junk = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom(...'{}[]",:\n\\'), fc.json());
  fc.assert(
    fc.property(manifests, fc.nat(), fc.nat(8), junk, junk, (manifest, position, cut, inserted, secrets) => {
      const text = JSON.stringify(manifest, null, 1);
      const at = position % text.length;
      try {
        parse(text.slice(0, at) + inserted + text.slice(at + cut), secrets);
      } catch (error) {
        expect(error).toBeInstanceOf(Failure);
        for (const line of (error as Failure).message.split("\n")) expect(line).toMatch(/^claw\.(jsonc|env):\d+:\d+: /);
      }
    }),
    { numRuns: 2000 },
  );
});

test("any text can be an env value, once its ${ are escaped", () => {
  const dollars = fc.string({ unit: fc.constantFrom("$", "{", "}", "A", "\\"), minLength: 1 });
  fc.assert(
    fc.property(fc.oneof(prose, dollars), (value) => {
      const env = { A: value.replaceAll("${", () => "$${") };
      const { workers } = parse(JSON.stringify({ clawas: { workers: [{ id: "a", cwd: ".", env }] } }), "A=wrong");
      expect(workers[0]?.env.A).toBe(value);
    }),
  );
});

test.each([
  { clawaz: {} },
  { clawas: { workers: [{ id: "a b", cwd: "." }] } },
  { clawas: { workers: [{ cwd: "." }] } },
  { agents: { defaults: { freeze_timeout: 1 } } },
  { providers: { p: { key: "k" } } },
])("the schema refuses %j", (manifest) => {
  expect(schema.safeParse(manifest).success).toBe(false);
});

test("docs/settings.md is current (scripts/settings-page.ts writes it), and its examples are valid", () => {
  const page = readFileSync(new URL("../docs/settings.md", import.meta.url), "utf8");
  expect(page).toBe(referencePage());
  const examples = (language: string) =>
    page
      .split(`\`\`\`${language}\n`)
      .slice(1)
      .map((rest) => rest.split("```")[0] ?? "");
  expect(examples("jsonc").map((manifest) => parse(manifest, examples("sh")[0]).workers.length)).toEqual([1, 1]);
});
