import { readdirSync } from "node:fs";
import { createServer } from "node:net";
import { beforeAll, describe, expect, test } from "vitest";
import { ask, ended, post, sharedFleet } from "../fleet/helpers.ts";
import { echo, poll, startFleet } from "../rig/index.ts";
import { askAfresh, askInPane, bothWires, listen, takeModels, tally, timesRun, WIRES } from "./helpers.ts";

const otherThan = (wire) => WIRES.find((other) => other !== wire);

const fleet = await sharedFleet((server) => ({
  providers: bothWires(server),
  modelList: [{ modelName: "tiny", model: "local/tiny", contextWindow: 8000 }],
  // With no cool-down, each request begins with the first model.
  agents: { defaults: { fallbackCooldown: 0 } },
  workers: WIRES.map((wire) => ({
    id: wire,
    model: `${wire}/first`,
    modelFallbacks: [`${otherThan(wire)}/second`, "tiny", `${wire}/last`],
  })),
}));
beforeAll(() => fleet.ok("up"));

const failing = (replies) => (request) => replies[request.model] ?? echo(request);
const waited = async (after) => (await fleet.events(after)).some(({ detail }) => detail.includes("backoff"));

describe.each(WIRES)("with a first model in the %s format", (wire) => {
  test.each([
    ["401", { status: 401 }],
    ["429", { status: 429 }],
    ["503", { status: 503 }],
    ["cut", { text: "half a rep", cut: true }],
  ])("a %s in mid-turn leads straight to the fallback, and the tool does not run again", async (name, fault) => {
    fleet.server.script = ({ model, last }) =>
      last.role === "user" ? tally(name) : model === "first" ? fault : "finished";
    const after = await fleet.cursor();
    expect(await askAfresh(fleet, wire, "work")).toMatchObject({ state: "done", reply: "finished" });
    const [, refused, taken] = fleet.server.requests;
    expect(taken).toMatchObject({ wire: otherThan(wire), key: `${otherThan(wire)}-key`, messages: refused.messages });
    expect(takeModels(fleet)).toEqual(["first", "first", "second"]);
    expect(timesRun(fleet, `${wire}/${name}`)).toBe(1);
    expect(await waited(after)).toBe(false);
    expect((await fleet.worker(wire)).model).toBe(`${otherThan(wire)}/second`);
    await fleet.event(({ type, detail }) => type === "model" && /second stood in.*first/.test(detail), after);
  });

  test("an empty reply is a failure, for which the next model stands in", async () => {
    fleet.server.script = () => "";
    expect(await askAfresh(fleet, wire, "hello")).toMatchObject({
      state: "failed",
      error: expect.stringMatching(/first: its reply was empty.*last: its reply was empty/),
    });
    fleet.server.script = ({ last, model }) =>
      last.text.endsWith("work") ? tally("quiet") : model === "last" ? "it is done" : "";
    expect(await askAfresh(fleet, wire, "work")).toMatchObject({ state: "done", reply: "it is done" });
  });

  test("a typed prompt falls back too", async () => {
    fleet.server.script = failing({ first: { status: 500 } });
    await askInPane(fleet, wire, "by hand");
    expect(takeModels(fleet)).toEqual(["first", "second"]);
    await fleet.untilScreen(wire, "re: by hand");
  });

  test("when all refuse, each is asked once and the error names each with its cause", async () => {
    fleet.server.script = ({ model }) => ({ status: 401, message: `${model} says no` });
    const { state, error } = await askAfresh(fleet, wire, "hello");
    expect(state).toBe("failed");
    const models = takeModels(fleet);
    expect(models).toEqual(["first", "second", "tiny", "last"]);
    for (const model of models) expect(error).toMatch(new RegExp(`/${model}: 401 ${model} says no`));
  });
});

test("a fallback whose context is too small is passed over", async () => {
  fleet.server.script = ({ model }) => (model === "last" ? "fits" : { status: 503 });
  const after = await fleet.cursor();
  expect((await askAfresh(fleet, "openai", "word ".repeat(10_000))).reply).toBe("fits");
  expect(takeModels(fleet)).toEqual(["first", "second", "last"]);
  await fleet.event(({ detail }) => /local\/tiny: .*over its context/.test(detail), after);
});

test("a request that is itself refused goes to no other model", async () => {
  fleet.server.script = failing({ first: { status: 400, message: "bad schema" } });
  expect((await askAfresh(fleet, "openai", "hello")).error).toContain("bad schema");
  expect(takeModels(fleet)).toEqual(["first"]);
});

test("when all are limited for an hour, the turn waits and says why, and resume tries at once", async () => {
  fleet.server.script = () => ({ status: 429, headers: { "retry-after": "3600" } });
  const id = await post(fleet, "anthropic", "patience");
  const { reason, restarts } = await fleet.until("anthropic", "backoff");
  expect(reason).toMatch(/^until .*first: 429.*second: 429.*tiny: 429.*last: 429/);
  expect([restarts, takeModels(fleet).length]).toEqual([0, 4]);
  fleet.server.script = echo;
  await fleet.ok("resume", "anthropic");
  expect((await ended(fleet, id)).reply).toBe("re: patience");
  expect(readdirSync(fleet.piFolder)).toEqual([]);
});

test("a refused connection and stalled streams lead to the fallback, and those models cool down", async () => {
  const closed = createServer();
  const nowhere = await listen(closed);
  const own = await startFleet((server) => ({
    providers: { ...bothWires(server), gone: { apiBase: nowhere } },
    modelList: [{ modelName: "unreachable", model: "anthropic/unreachable", apiBase: nowhere }],
    agents: {
      defaults: {
        model: "gone/m",
        modelFallbacks: ["unreachable", "openai/silent", "anthropic/chatty", "local/sound"],
        fallbackCooldown: 3600,
        stallTimeout: 2,
      },
    },
    workers: ["coder"],
  }));
  // Only now, so that no other server of this test can be given its port.
  closed.close();
  own.server.script = failing({ silent: { text: "ha", stall: "silent" }, chatty: { stall: "keep-alive" } });
  expect((await ask(own, "coder", "one")).reply).toBe("re: one");
  expect(takeModels(own)).toEqual(["silent", "chatty", "sound"]);
  const { detail } = await own.event(({ type }) => type === "model");
  expect(detail).toMatch(/gone\/m: .*onnect.*unreachable: .*onnect.*silent: nothing came.*chatty: nothing came/);
  await ask(own, "coder", "two");
  expect(takeModels(own)).toEqual(["sound"]);
});

test("a model that has cooled down is first again", async () => {
  fleet.server.script = failing({ first: { status: 429, headers: { "retry-after": "1" } } });
  await askAfresh(fleet, "openai", "one");
  expect(takeModels(fleet)).toEqual(["first", "second"]);
  fleet.server.script = echo;
  await poll(
    () => "a request to the first model",
    async () => (await ask(fleet, "openai", "again")) && takeModels(fleet).includes("first"),
  );
  expect((await fleet.worker("openai")).model).toBe("openai/first");
});
