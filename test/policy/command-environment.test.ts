import fc from "fast-check";
import { expect, test } from "vitest";
import { commandEnvironment } from "../../src/policy/command-environment.ts";

const NONE = { keyVariables: [], keys: [], ownVariables: [] };

test.each([
  ["OPENAI_API_KEY", false, false],
  ["ANTHROPIC_OAUTH_TOKEN", false, false],
  ["HF_TOKEN", false, false],
  ["GITHUB_TOKEN", true, false],
  ["AWS_SECRET_ACCESS_KEY", true, false],
  ["db_password", true, false],
  ["SSH_AUTH_SOCK", true, false],
  ["PATH", true, true],
  ["KEYBOARD", true, true],
  ["TOKENIZERS_PARALLELISM", true, true],
])("%s is inherited without a sandbox: %s, and in one: %s", (name, without, within) => {
  const inherited = (sandboxed) => name in commandEnvironment({ [name]: "value" }, NONE, sandboxed);
  expect([inherited(false), inherited(true)]).toEqual([without, within]);
});

test("what the worker's env sets is kept, unless a model key is taken from it", () => {
  const secrets = { ...NONE, keyVariables: ["HOUSE"], ownVariables: ["HOUSE", "MAPS_API_KEY"] };
  expect(commandEnvironment({ HOUSE: "a", MAPS_API_KEY: "b" }, secrets, true)).toEqual({ MAPS_API_KEY: "b" });
});

test("a placeholder key takes no variable with it", () => {
  expect(commandEnvironment({ COLOR: "none" }, { ...NONE, keys: ["none"] }, true)).toEqual({ COLOR: "none" });
});

test("the agent's own key is withheld under any name", () => {
  const names = fc.stringMatching(/^[A-Z_]{1,12}$/);
  const property = fc.property(names, fc.string({ minLength: 8 }), fc.boolean(), (name, key, sandboxed) => {
    const secrets = { ...NONE, keys: [key], ownVariables: [name] };
    expect(commandEnvironment({ [name]: key, lang: "C" }, secrets, sandboxed)).toEqual({ lang: "C" });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
