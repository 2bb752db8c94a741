import { expect, test } from "vitest";
import { ask } from "../fleet/helpers.ts";
import { prepareFleet } from "../rig/index.ts";

/** The alias is `zeta-cheap`, and the user's Pi knows other models whose ids hold parts of that. */
async function withZetas(spec: object) {
  const fleet = await prepareFleet({ modelList: [{ modelName: "zeta-cheap", model: "local/cheap" }], ...spec });
  const models = ["zeta-premium", "zeta-c", "omega-1"].map((id) => ({ id }));
  const house = { baseUrl: fleet.server.apiBase, api: "openai-completions", apiKey: "k", models };
  fleet.write(`${fleet.piFolder}/models.json`, JSON.stringify({ providers: { house } }));
  return fleet;
}

const refused = (origin: string) => expect.stringMatching(new RegExp(`${origin}.*did you mean zeta-cheap\\?`));

test("config check and doctor refuse a part of an alias wherever a model is named", async () => {
  const defaults = {
    model: undefined,
    model_name: "zeta",
    modelFallbacks: ["sonnet:high", "zeta-c", "Zeta:low"],
    imageModel: "zeta-",
    consolidationModel: "eta",
  };
  const fleet = await withZetas({ agents: { defaults, modelTiers: { enabled: true, low: "zeta" } } });
  const { code, stderr } = await fleet.run(["config", "check"]);
  const origins = ["model ", 'modelFallbacks.*"Zeta:low"', "imageModel", "low", "consolidationModel"];
  expect([code, ...stderr.trim().split("\n")]).toEqual([2, ...origins.map((origin) => refused(`^${origin}`))]);
  expect(await fleet.run(["doctor"])).toMatchObject({ code: 1, stdout: refused("fault +manifest +model ") });
});

test("no command runs Pi's loose match for it, while a whole id and other selectors work", async () => {
  const fleet = await withZetas({ workers: [{ id: "a", model: "zeta" }] });
  const env = { PICOCLAW_AGENTS_DEFAULTS_MODEL_NAME: "zeta" };
  expect(await fleet.run(["up"])).toMatchObject({ code: 1, stderr: refused("a did not start: model \\(worker a") });
  expect(await fleet.run(["chat", "-m", "x"], { env })).toMatchObject({ code: 2, stderr: refused("environment") });
  expect(await fleet.run(["run", "--set", "modelFallbacks=zeta", "x"])).toMatchObject({
    code: 1,
    stderr: refused("modelFallbacks \\(flag"),
  });
  expect(fleet.server.requests).toEqual([]);

  await fleet.ok("run", "--model", "zeta-c,omega:high", "x");
  expect(fleet.server.requests.map(({ model }) => model).sort()).toEqual(["omega-1", "zeta-c"]);
});

test("a subagent whose profile has the slip fails, and its parent is told the near names", async () => {
  const fleet = await withZetas({ agents: { profiles: { cheap: { model: "zeta" } } }, workers: ["a"] });
  await fleet.ok("up");
  const delegate = { name: "spawn_subagent", args: { task: "look", profile: "cheap" } };
  fleet.server.script = ({ last }) => (last.role === "tool" ? last.text : { tools: [delegate] });
  expect((await ask(fleet, "a", "delegate")).reply).toEqual(refused("profile cheap"));
  expect(fleet.server.requests.map(({ model }) => model)).toEqual(["m", "m"]);
});
