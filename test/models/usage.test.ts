import { beforeAll, expect, test } from "vitest";
import { ask, sharedFleet } from "../fleet/helpers.ts";
import { askInPane, bothWires } from "./helpers.ts";

const fleet = await sharedFleet((server) => ({
  providers: bothWires(server),
  modelList: [{ modelName: "priced", model: "openai/p", cost: { input: 2, output: 10, cacheRead: 1 } }],
  workers: [
    { id: "listed", model: "priced", modelFallbacks: ["local/free"], fallbackCooldown: 0 },
    { id: "known", model: "anthropic/claude-sonnet-4-6" },
  ],
}));
beforeAll(() => fleet.ok("up"));

test("usage has every response by worker and model, with cost where the price is known", async () => {
  expect(await fleet.json("usage")).toEqual([]);
  const reply = { text: "ok", usage: { input: 1000, output: 100, cacheRead: 500 } };
  fleet.server.script = () => reply;
  await ask(fleet, "listed", "sent");
  await askInPane(fleet, "listed", "typed");
  await ask(fleet, "known", "sent");
  fleet.server.script = ({ model }) => (model === "p" ? { status: 503 } : reply);
  await ask(fleet, "listed", "to the fallback");
  // Neither starting nor idling has called a model.
  expect(fleet.server.requests).toHaveLength(5);

  const one = { responses: 1, input: 1500, output: 100, tokens: 1600 };
  expect(await fleet.json("usage", "--since", "1d")).toMatchObject([
    { worker: "known", model: "anthropic/claude-sonnet-4-6", ...one, cost: expect.closeTo(0.00465, 8) },
    { worker: "listed", model: "local/free", ...one, cost: null },
    { worker: "listed", model: "openai/p", responses: 2, tokens: 3200, cost: expect.closeTo(0.007, 8) },
  ]);
  expect((await fleet.worker("listed")).tokensToday).toBe(4800);
  const table = await fleet.ok("usage", "listed");
  expect(table).toMatch(/local\/free +1 +1,500 +100 +unknown\n/);
  expect(table).toMatch(/total +3 +4,500 +300 +\$0\.0070 \+ unknown\n/);
  expect(await fleet.json("usage", "--since", "2999-01-01")).toEqual([]);
  expect(await fleet.run(["usage", "lsited"])).toMatchObject({ code: 2, stderr: expect.stringContaining("listed") });
});

test("a response whose server reports no usage is counted by its size", async () => {
  const before = (await fleet.worker("known")).tokensToday;
  fleet.server.script = () => ({ text: "word ".repeat(4000), usage: { input: 0, output: 0 } });
  await ask(fleet, "known", "uncounted");
  expect((await fleet.worker("known")).tokensToday - before).toBeGreaterThan(5000);
});

test("the user's cache warming is off in a lane", async () => {
  const setting = `export default (pi) => pi.registerCommand("warming", {
    handler: (_, context) => context.ui.notify("warming is " + pi.getSettings().cacheWarming) });`;
  fleet.write(`${fleet.piFolder}/settings.json`, JSON.stringify({ cacheWarming: "idle" }));
  fleet.write("known/.pi/extensions/warming.js", setting);
  await fleet.ok("down", "known");
  await fleet.ok("up", "known", "--trust");
  await fleet.type("known", "/warming ");
  await fleet.press("known", "Enter");
  expect(await fleet.untilScreen("known", /warming is \w+/)).toContain("warming is off");
  expect(fleet.server.requests).toEqual([]);
});
