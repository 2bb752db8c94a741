import { expect, test } from "vitest";
import { ask, ended, laneOf, post } from "../fleet/helpers.ts";
import { gate, prepareFleet, startFleet } from "../rig/index.ts";
import { bash, bothWires, enter, WIRES } from "./helpers.ts";

const HUNDRED = { input: 90, output: 10 };
const forEver = () => ({ ...bash("true"), usage: HUNDRED });
const finish = () => ({ text: "finished", usage: HUNDRED });
const lanes = (settings = {}) => WIRES.map((wire) => ({ id: wire, model: `${wire}/m`, ...settings }));
const blocked = (fleet, ids) => Promise.all(ids.map((id) => fleet.until(id, "blocked")));

test("a worker's own cap pauses sent and typed turns midway, and raising it lets them go on", async () => {
  const spec = (maxDailyTokens) => (server) => ({ providers: bothWires(server), workers: lanes({ maxDailyTokens }) });
  const fleet = await startFleet(spec(250));
  fleet.server.script = forEver;
  const id = await post(fleet, "openai", "sent");
  await enter(fleet, "anthropic", "typed");
  const paused = await blocked(fleet, WIRES);
  for (const worker of paused) {
    expect(worker).toMatchObject({ tokensToday: 300, needsPerson: true });
    expect(worker.reason).toContain("its maxDailyTokens of 250 is spent");
  }
  expect(fleet.server.requests).toHaveLength(6);
  await fleet.untilScreen("anthropic", "Paused: its maxDailyTokens");
  const waiting = fleet.spawn(["wait", id]);
  await waiting.untilOutput("maxDailyTokens");

  fleet.server.script = finish;
  fleet.writeManifest(spec(1000));
  expect(await waiting.ok()).toBe("finished\n");
  await fleet.untilScreen("anthropic", "finished");
  expect((await fleet.status()).workers.map(({ pid }) => pid)).toEqual(paused.map(({ pid }) => pid));
});

test("parallel lanes overshoot the fleet's cap by one response each; a restart keeps it, a new day lifts it", async () => {
  // These two zones are 26 hours apart, so they are never on the same day.
  const [today, tomorrow] = [{ TZ: "Etc/GMT+12" }, { TZ: "Etc/GMT-14" }];
  const fleet = await startFleet(
    (server) => ({
      providers: bothWires(server),
      agents: { defaults: { maxDailyTokens: 50 } },
      workers: lanes({ maxDailyTokens: 100_000 }),
    }),
    { env: today },
  );
  const held = gate();
  fleet.server.script = () => held.hold(forEver());
  const ids = await Promise.all(WIRES.map((wire) => post(fleet, wire, "work")));
  await Promise.all(WIRES.map((wire) => fleet.server.request((request) => laneOf(request) === wire)));
  held.open();
  for (const { reason } of await blocked(fleet, WIRES)) expect(reason).toContain("the fleet's maxDailyTokens of 50");
  const chat = await fleet.run(["chat", "-m", "hello"]);
  expect(chat).toMatchObject({ code: 1, stderr: expect.stringContaining("maxDailyTokens") });

  await fleet.killAll();
  await fleet.ok("up", "openai");
  await blocked(fleet, WIRES);
  expect(fleet.server.requests).toHaveLength(2);
  await fleet.ok("cancel", ids[1]);
  await fleet.until("anthropic", "idle");

  await fleet.ok("down");
  fleet.server.script = finish;
  await fleet.spawn(["up", "openai"], { env: tomorrow }).ok();
  expect((await ended(fleet, ids[0])).reply).toBe("finished");
  expect((await fleet.json("usage", "openai")).map(({ tokens }) => tokens)).toEqual([100, 100]);
});

test("a cost cap counts dollars, summaries included, and refuses a model with no price", async () => {
  const fleet = await prepareFleet({
    modelList: [{ modelName: "priced", model: "local/p", cost: { input: 1000, output: 1000 }, contextWindow: 40_000 }],
    workers: [
      { id: "coder", model: "priced", maxDailyCost: 0.25 },
      { id: "unpriced", model: "priced", modelFallbacks: ["local/free"], maxDailyCost: 1 },
    ],
  });
  const up = await fleet.run(["up"]);
  expect(up.code).toBe(1);
  expect(up.stdout + up.stderr).toMatch(/modelFallbacks.*maxDailyCost needs the price of local\/free/);

  fleet.server.script = finish;
  for (const word of ["one ", "two "]) await ask(fleet, "coder", word.repeat(12_000));
  await enter(fleet, "coder", "/compact");
  await fleet.server.request(({ tools }) => tools.length === 0);
  await post(fleet, "coder", "three");
  expect((await fleet.until("coder", "blocked")).reason).toContain("its maxDailyCost of $0.25 is spent ($0.30");
  expect(fleet.server.requests).toHaveLength(3);
});
