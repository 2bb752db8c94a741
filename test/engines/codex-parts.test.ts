import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { accessOf } from "../../src/engines/codex/access.ts";
import { findCodex } from "../../src/engines/codex/install.ts";
import { editorText } from "../../src/engines/codex/lane/editor.ts";
import { httpFault, streamFilter } from "../../src/engines/codex/lane/responses.ts";
import { checkout } from "../rig/paths.ts";
import { wires } from "../rig/wires.ts";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "codex-")));
afterAll(() => rmSync(folder, { recursive: true }));

function made(name: string, file: string, text: string) {
  mkdirSync(join(folder, name));
  writeFileSync(join(folder, name, file), text);
  return join(folder, name);
}

test("Codex is the one on PATH, without npm's launcher, else the one beside us, else missing", () => {
  const own = made("own", "codex", "");
  chmodSync(join(own, "codex"), 0o755);
  const linked = made("linked", "other", "");
  symlinkSync(join(checkout, "node_modules/@openai/codex/bin/codex.js"), join(linked, "codex"));
  expect(findCodex(own, checkout)).toBe(join(own, "codex"));
  expect(findCodex(linked, folder)).toMatch(/vendor\/.*\/bin\/codex$/);
  expect(findCodex("", checkout)).toBe(findCodex(linked, folder));
  expect(findCodex("", folder)).toBeUndefined();
  symlinkSync(join(checkout, "node_modules"), join(folder, "node_modules"));
  expect(findCodex("", folder), "once it has been installed").toBe(findCodex("", checkout));
});

describe("the way to the model", () => {
  const keyed = { CODEX_HOME: made("keyed", "auth.json", '{"OPENAI_API_KEY":"login"}') };
  const signedIn = { CODEX_HOME: made("signed-in", "auth.json", '{"OPENAI_API_KEY":null,"tokens":{}}') };
  const route = (endpoint, env) => {
    const endpoints = [{ provider: "openai", id: "m", ...endpoint }];
    return (accessOf({ model: { kind: "endpoints", endpoints, origin: "" } }, env) as { route }).route;
  };

  test("a key comes from the manifest, then the environment, then the login", () => {
    const env = { ...keyed, OPENAI_API_KEY: "env" };
    const keys = [route({ apiKey: "manifest" }, env), route({}, env), route({}, keyed)].map(({ apiKey }) => apiKey);
    expect(keys).toEqual(["manifest", "env", "login"]);
  });

  test("a sign-in goes to no other server, and OpenAI's key to no other provider", () => {
    const apiBase = "http://127.0.0.1:1";
    const keyless = { kind: "api", apiBase, apiKey: undefined };
    expect(route({}, signedIn).kind).toBe("chatgpt");
    expect(route({ apiBase }, signedIn)).toEqual(keyless);
    expect(route({}, { ...signedIn, OPENAI_BASE_URL: apiBase })).toEqual(keyless);
    expect(route({ provider: "local", apiBase }, { ...keyed, OPENAI_API_KEY: "env" })).toEqual(keyless);
  });
});

test("a stream passes the relay unchanged and is counted once, whatever its text and wherever it is split", () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.constant('\ndata: {"type":"response.completed"}\u2028'));
  const property = fc.property(fc.array(text), fc.nat(3), fc.integer({ min: 1, max: 300 }), (pieces, calls, size) => {
    const answer = { pieces, tools: Array(calls).fill({ name: "ls" }), usage: { input: 7, output: 3, cacheRead: 2 } };
    const sent = Object.values(wires["/v1/responses"]?.frames(answer, "m") ?? {})
      .flat()
      .join("");
    const finished: unknown[] = [];
    const said: string[] = [];
    const filter = streamFilter(
      (response) => (finished.push(response) ? "show" : "hide"),
      (kind, piece) => kind === "text" && said.push(piece),
    );
    const bytes = Buffer.from(sent);
    let passed = "";
    for (let at = 0; at < bytes.length; at += size) passed += filter(bytes.subarray(at, at + size));
    expect([passed, said]).toEqual([sent, pieces]);
    expect(finished).toMatchObject([{ calls, cutOff: false, counts: { input_tokens: 9, output_tokens: 3 } }]);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a plan's usage limit is waited out until it resets, and an empty account is not", () => {
  const resetsAt = Math.round(Date.now() / 1000) + 3600;
  const fault = (error) => httpFault("m", 429, undefined, JSON.stringify({ error }));
  expect(fault({ message: "Used up", resets_at: resetsAt })).toMatchObject({ passing: true, retryAt: resetsAt * 1000 });
  expect(fault({ message: "No credit", code: "insufficient_quota" })).toMatchObject({ passing: false });
});

test("a draft is read off either kind of screen, and a menu is none", () => {
  const editor = ["› a line that was wrapped", "  here", "", "    indented"];
  for (const edge of ["", "─".repeat(28)]) {
    const screen = ["› an old prompt", "", edge, ...editor, edge, "  m default · Clawas / cx"].join("\n");
    expect(editorText(screen, 28)).toBe("a line that was wrapped here\n\n  indented");
  }
  expect(editorText("› Ask Codex to do anything\n\n  ? for shortcuts", 80)).toBe("");
  expect(editorText("› 1. One\n  2. Two\n\n  enter select · esc back", 80)).toBeUndefined();
});
