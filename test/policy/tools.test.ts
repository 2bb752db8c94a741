import fc from "fast-check";
import { expect, test } from "vitest";
import { ruleOn, summaryOf, toolRefusal } from "../../src/policy/tools.ts";

const SETTINGS = { seed: 1, numRuns: 1000 };
const MODES = ["default", "acceptEdits", "bypassPermissions"];
const NAMES = ["read", "write", "edit", "ls", "bash", "jobs", "message_clawa", "mcp__a__b", "constructor"];
const rules = (given) => ({ allowed: [], denied: [], dryRun: false, permissionMode: "acceptEdits", ...given });
const left = (given) => NAMES.filter((name) => !toolRefusal(rules(given), name));

test.each([
  ["shell", ["bash"]],
  ["exec", ["bash"]],
  ["read_file", ["read"]],
  ["write_file", ["write"]],
  ["edit_file", ["edit"]],
  ["append_file", ["write", "edit"]],
  ["list_dir", ["ls"]],
  ["mcp__*", ["mcp__a__b"]],
  ["rea", []],
  ["*", NAMES],
])("%s names %j in either list", (pattern, named) => {
  expect(left({ allowed: [pattern] })).toEqual(named);
  expect(left({ denied: [pattern] })).toEqual(NAMES.filter((name) => !named.includes(name)));
});

test.each([
  ["read", undefined, ["run", "run", "run"]],
  ["message_clawa", undefined, ["run", "run", "run"]],
  ["write", undefined, ["ask", "run", "run"]],
  ["mcp__a__b", undefined, ["ask", "run", "run"]],
  ["bash", undefined, ["ask", "run", "run"]],
  ["bash", "No sandbox.", ["ask", "ask", "refuse"]],
])("%s (%s) under each permissionMode", (name, unconfined, kinds) => {
  const kind = (permissionMode) => ruleOn(rules({ permissionMode }), { name, args: {} }, unconfined).kind;
  expect(MODES.map(kind)).toEqual(kinds);
});

test("a dry run lists jobs and stops none", () => {
  const kind = (args) => ruleOn(rules({ dryRun: true }), { name: "jobs", args }).kind;
  expect([kind({}), kind({ stop: 0 })]).toEqual(["run", "pretend"]);
});

const names = fc.constantFrom(...NAMES);
const ruleSets = fc.record({
  allowed: fc.subarray([...NAMES, "*"]),
  denied: fc.subarray(NAMES),
  dryRun: fc.boolean(),
  permissionMode: fc.constantFrom(...MODES),
});

test("nothing lifts a denial", () => {
  const property = fc.property(ruleSets, names, (given, name) => {
    const ruling = ruleOn({ ...given, denied: [...given.denied, name] }, { name, args: {} });
    expect(ruling).toEqual({ kind: "refuse", text: expect.stringContaining("toolsDenied") });
  });
  fc.assert(property, SETTINGS);
});

test("a command with no sandbox never runs unasked, and a dry run never runs or asks for an unknown tool", () => {
  const property = fc.property(ruleSets, fc.stringMatching(/^x_\w+$/), (given, name) => {
    expect(ruleOn(given, { name: "bash", args: {} }, "No sandbox.").kind).not.toBe("run");
    expect(["refuse", "pretend"]).toContain(ruleOn({ ...given, dryRun: true }, { name, args: {} }).kind);
  });
  fc.assert(property, SETTINGS);
});

test("a summary leaves out nothing", () => {
  const long = `${"x".repeat(10_000)} the end`;
  expect(summaryOf({ name: "bash", args: { command: long } })).toBe(long);
  expect(summaryOf({ name: "write", args: { path: "a.txt", content: long } })).toBe(`a.txt {"content":"${long}"}`);
});
