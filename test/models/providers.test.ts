import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, requestFor } from "../fleet/helpers.ts";
import { prepareFleet, startFleet } from "../rig/index.ts";
import { askInPane, listen, maxTokensOf } from "./helpers.ts";

test("each named provider is asked at its apiBase, in its format, with its key", async () => {
  const google = [];
  const googleBase = await listen(
    createServer(({ url, headers }, response) => {
      google.push([url, headers["x-goog-api-key"]]);
      response.writeHead(403).end(JSON.stringify({ error: { message: "refused" } }));
    }),
  );
  const expected = [
    ["openai", "gpt-4.1", "openai"],
    ["local", "llama3:8b", "openai"],
    ["anthropic", "claude-sonnet-4-6", "anthropic"],
    ["openrouter", "google/not-in-the-catalogue", "openai"],
    ["deepseek", "deepseek-chat", "openai"],
    ["groq", "llama-3.3-70b-versatile", "openai"],
  ];
  const fleet = await startFleet(({ apiBase }) => ({
    providers: {
      ...Object.fromEntries(expected.map(([name]) => [name, { apiBase, apiKey: `${name}-key` }])),
      gemini: { apiBase: `${googleBase}/v1beta`, apiKey: "gemini-key" },
    },
    // Each refuses, so one message visits them all.
    agents: {
      defaults: { model: "gemini/gemini-2.5-flash", modelFallbacks: expected.map(([name, id]) => `${name}/${id}`) },
    },
    workers: ["coder"],
  }));
  fleet.server.script = () => ({ status: 401 });
  expect((await ask(fleet, "coder", "hello")).state).toBe("failed");
  expect(google).toEqual([["/v1beta/models/gemini-2.5-flash:streamGenerateContent?alt=sse", "gemini-key"]]);
  expect(fleet.server.requests.map(({ key, model, wire }) => [key, model, wire])).toEqual(
    expected.map(([name, id, wire]) => [`${name}-key`, id, wire]),
  );
  expect(fleet.server.requests.map(({ body }) => body.temperature)).toEqual(expected.map(() => undefined));
  expect(fleet.server.requests.map(maxTokensOf)).toEqual(expected.map(() => 32_768));
});

test("`provider` gets the model's name whole, and maxTokens is capped at the model's limit", async () => {
  const fleet = await startFleet(({ apiBase }) => ({
    providers: { openai: { apiBase, apiKey: "openai-key" }, openrouter: { apiBase, apiKey: "router-key" } },
    agents: { defaults: { provider: "openrouter", model: "openai/whole", maxTokens: 100_000 } },
    workers: ["routed", { id: "capped", provider: "openai", model: "openai/gpt-4.1" }],
  }));
  expect(await requestFor(fleet, "routed", "one")).toMatchObject({ model: "openai/whole", key: "router-key" });
  const capped = await requestFor(fleet, "capped", "two");
  expect([capped.model, maxTokensOf(capped)]).toEqual(["gpt-4.1", 32_768]);
});

test("a temperature reaches a Claude model that would think by default, unless thinking is asked for", async () => {
  const fleet = await prepareFleet(({ origin }) => ({
    providers: { anthropic: { apiBase: origin, apiKey: "anthropic-key" } },
    agents: { defaults: { model: "anthropic/claude-sonnet-4-6" } },
  }));
  for (const flags of ["--temperature 0.7", "--temperature 0.7 --set thinking=low", "--max-iterations 1"]) {
    await fleet.ok("chat", "-m", "hello", ...flags.split(" "));
  }
  expect(fleet.server.requests.map(({ body }) => [body.temperature, body.thinking?.type === "adaptive"])).toEqual([
    [0.7, false],
    [undefined, true],
    [undefined, true],
  ]);
});

test("a key is in no output, argv or state file, even when the provider quotes it", async () => {
  const fleet = await prepareFleet(
    ({ apiBase, origin }) => ({
      providers: {
        local: { apiBase, apiKey: "canary-manifest" },
        groq: { apiBase },
        deepseek: { apiBase, apiKey: "${FROM_FILE}" },
        anthropic: { apiBase: origin },
      },
      agents: { defaults: { modelFallbacks: ["groq/g", "deepseek/d", "anthropic/a"] } },
      workers: ["coder"],
    }),
    { env: { GROQ_API_KEY: "canary-environment" } },
  );
  fleet.write(".pi/claw.env", "FROM_FILE=canary-file\n");
  const login = { anthropic: { type: "api_key", key: "canary-login" } };
  fleet.write(join(fleet.piFolder, "auth.json"), JSON.stringify(login));
  fleet.server.script = ({ key }) => ({ status: 401, message: `Incorrect key: ${key}` });

  const seen = {};
  for (const command of ["up", "send coder --wait hello", "chat -m hello", "config show coder", "doctor"]) {
    seen[command] = JSON.stringify(await fleet.run(command.split(" ")));
  }
  await askInPane(fleet, "coder", "typed too");
  expect(new Set(fleet.server.requests.map(({ key }) => key))).toEqual(
    new Set(["manifest", "environment", "file", "login"].map((source) => `canary-${source}`)),
  );
  expect(seen["send coder --wait hello"].match(/Incorrect key: \*\*\*/g)).toHaveLength(4);
  seen.status = JSON.stringify(await fleet.status());
  seen.events = JSON.stringify(await fleet.events());
  seen.screen = await fleet.screen("coder");
  seen.tmux = await fleet.tmux("show-environment", "-g");
  seen.argv = JSON.stringify(fleet.processes());
  const state = join(fleet.root, ".pi", "clawas");
  for (const name of readdirSync(state, { recursive: true })) {
    if (statSync(join(state, name)).isFile()) seen[name] = readFileSync(join(state, name), "latin1");
  }
  expect(seen).toHaveProperty(["state.db"]);
  expect(Object.keys(seen).filter((where) => seen[where].includes("canary"))).toEqual([]);
});

test("the default cap leaves out what a Pi subscription pays for", async () => {
  const fleet = await prepareFleet(({ origin }) => ({
    providers: { anthropic: { apiBase: origin } },
    workers: [{ id: "coder", model: "anthropic/claude-sonnet-4-6" }],
  }));
  const login = { type: "oauth", access: "sk-ant-oat01-plan", refresh: "unused", expires: Date.now() + 1e9 };
  fleet.write(join(fleet.piFolder, "auth.json"), JSON.stringify({ anthropic: login }));
  fleet.server.script = () => ({ text: "on the plan", usage: { output: 4_000_000 } });
  await fleet.ok("up");
  for (const text of ["$60", "$120"]) expect(await fleet.ok("send", "coder", "--wait", text)).toBe("on the plan\n");
  expect(fleet.server.requests[0].key).toBe(login.access);
  expect((await fleet.run(["status"])).stderr).toContain("anthropic/claude-sonnet-4-6 (paid by a plan)");
});
