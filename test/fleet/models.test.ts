import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { echo, prepareFleet, startFleet } from "../rig/index.ts";
import { ask, requestFor } from "./helpers.ts";

test("a key comes from the manifest, else the environment, else claw.env, else the user's Pi login", async () => {
  const fleet = await prepareFleet();
  const spec = (apiKey) => ({
    providers: { anthropic: { apiBase: fleet.server.origin, apiKey } },
    workers: [{ id: "coder", model: "anthropic/claude-sonnet-4-6" }],
  });
  const keyUsed = async (env) => {
    await fleet.spawn(["up"], { env }).ok();
    await fleet.until("coder", "idle");
    expect((await ask(fleet, "coder", "hello")).state).toBe("done");
    expect(fleet.server.requests.at(-1)).toMatchObject({ wire: "anthropic", model: "claude-sonnet-4-6" });
    return fleet.server.requests.at(-1).key;
  };
  fleet.write(join(fleet.piFolder, "auth.json"), JSON.stringify({ anthropic: { type: "api_key", key: "login" } }));
  fleet.writeManifest(spec());
  expect(await keyUsed({})).toBe("login");
  fleet.write(".pi/claw.env", "ANTHROPIC_API_KEY=file\nNAMED=named\n");
  expect(await keyUsed({})).toBe("file");
  expect(await keyUsed({ ANTHROPIC_API_KEY: "environment" })).toBe("environment");
  fleet.writeManifest(spec("manifest-${NAMED}"));
  expect(await keyUsed({ ANTHROPIC_API_KEY: "environment" })).toBe("manifest-named");
});

test("the user's Pi models, login and default work by name, by selector and unnamed, and stay unchanged", async () => {
  const fleet = await prepareFleet({
    agents: { defaults: { model: undefined } },
    workers: [{ id: "named", model: "mine/quokka-1" }, { id: "selected", model: "quokka:high" }, "unnamed"],
  });
  const models = [{ id: "quokka-1", reasoning: true }, { id: "wombat-2" }];
  const files = Object.entries({
    "models.json": { providers: { mine: { baseUrl: fleet.server.apiBase, api: "openai-completions", models } } },
    "auth.json": { mine: { type: "api_key", key: "my-login" } },
    "settings.json": { defaultProvider: "mine", defaultModel: "wombat-2", defaultThinkingLevel: "low" },
  }).map(([name, value]) => [join(fleet.piFolder, name), JSON.stringify(value)]);
  for (const [path, text] of files) fleet.write(path, text);
  const { workers } = await fleet.json("up");
  // Checked before any request, which must not go to a model of Pi's own catalogue.
  expect(workers.map(({ model }) => model)).toEqual(["mine/quokka-1", "mine/quokka-1", "mine/wombat-2"]);

  const used = async (worker) => {
    const { model, key, body } = await requestFor(fleet, worker, `to ${worker}`);
    return [model, key, body.reasoning_effort];
  };
  expect(await used("named")).toEqual(["quokka-1", "my-login", "low"]);
  expect(await used("selected")).toEqual(["quokka-1", "my-login", "high"]);
  expect(await used("unnamed")).toEqual(["wombat-2", "my-login", undefined]);
  await fleet.ok("down");
  for (const [path, text] of files) expect(readFileSync(path, "utf8")).toBe(text);
});

test("modelList entries that share a name take turns and stand in for each other", async () => {
  const fleet = await startFleet(({ apiBase }) => ({
    agents: { defaults: { model: undefined } },
    modelList: ["a", "b"].map((name) => ({
      modelName: "pool",
      model: `openai/${name}`,
      apiKey: `key-${name}`,
      apiBase,
    })),
    workers: ["coder"],
  }));
  for (const text of ["1", "2", "3", "4"]) await ask(fleet, "coder", text);
  const used = fleet.server.requests.map(({ model, key }) => `${model} ${key}`);
  expect(used).toEqual(["a key-a", "b key-b", "a key-a", "b key-b"]);

  fleet.server.script = (request) => (request.model === "a" ? { status: 503 } : echo(request));
  for (const text of ["5", "6"]) expect((await ask(fleet, "coder", text)).reply).toBe(`re: ${text}`);
  fleet.server.script = ({ model }) => ({ status: 401, message: `${model} refuses` });
  const { error } = await ask(fleet, "coder", "7");
  for (const cause of [/openai\/a:[^;]*a refuses/, /openai\/b:[^;]*b refuses/]) expect(error).toMatch(cause);
});

test("a worker's model and thinking level win over the defaults, and the id is all after the first slash", async () => {
  const fleet = await startFleet(({ apiBase }) => ({
    providers: { gateway: { apiBase, apiKey: "gateway-key" } },
    agents: { defaults: { thinking: "low" } },
    workers: ["plain", { id: "deep", model: "gateway/vendor/big:free", thinking: "high" }],
  }));
  expect(await requestFor(fleet, "plain", "one")).toMatchObject({ model: "m", body: { reasoning_effort: "low" } });
  expect(await requestFor(fleet, "deep", "two")).toMatchObject({
    model: "vendor/big:free",
    key: "gateway-key",
    body: { reasoning_effort: "high" },
  });
});

test("a prompt too large for a declared window is refused, and one that the provider refuses wedges nothing", async () => {
  const fleet = await startFleet({
    modelList: [{ modelName: "small", model: "local/s", contextWindow: 16_000 }],
    workers: [{ id: "coder", model: "small" }],
  });
  const refused = await fleet.run(["send", "coder", "-"], { input: "word ".repeat(20_000) });
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("16000") });

  const tooLong = { status: 400, message: "This model's maximum context length is 16000 tokens." };
  fleet.server.script = (request) => (JSON.stringify(request.body).includes("dense") ? tooLong : echo(request));
  expect(await ask(fleet, "coder", "dense ".repeat(5000))).toMatchObject({
    state: "failed",
    error: expect.stringMatching(/context/i),
  });
  expect((await ask(fleet, "coder", "short")).reply).toBe("re: short");
});
