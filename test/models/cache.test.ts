import { beforeAll, describe, expect, test } from "vitest";
import { ask, sharedFleet } from "../fleet/helpers.ts";
import { poll } from "../rig/index.ts";
import { askAfresh, askInPane, bothWires, enter, tally, timesRun, WIRES } from "./helpers.ts";

const spec = (settings) => (server) => ({
  providers: bothWires(server),
  agents: {
    defaults: { semanticCacheEnabled: true, systemPromptFile: "../who.md", allowPaths: ["who.md"], ...settings },
  },
  workers: WIRES.map((wire) => ({ id: wire, model: `${wire}/m`, extensions: ["./tools.js"] })),
});
const fleet = await sharedFleet(spec());

beforeAll(async () => {
  fleet.write("who.md", "You are a clerk.");
  fleet.write(
    "tools.js",
    `export default (pi) => pi.registerCommand("fewer", {
       handler(_, context) { pi.setActiveTools(["read"]); context.ui.notify("one tool left"); } });`,
  );
  await fleet.ok("up");
});

/** Whether the model had to be asked. */
async function misses(prompt) {
  const before = fleet.server.requests.length;
  await prompt();
  return fleet.server.requests.length > before;
}
const missesAfresh = (worker, text) => misses(() => askAfresh(fleet, worker, text));

describe.each(WIRES)("over the %s format", (wire) => {
  test("a repeated request is answered from the cache, marked, and costs no tokens", async () => {
    expect(await askAfresh(fleet, wire, "same")).toMatchObject({ reply: "re: same", cached: false });
    const { tokensToday } = await fleet.worker(wire);
    expect(await askAfresh(fleet, wire, "same")).toMatchObject({ reply: "re: same", cached: true });
    expect(fleet.server.requests).toHaveLength(1);
    expect((await fleet.worker(wire)).tokensToday).toBe(tokensToday);
  });

  test("another history, case or system prompt is a miss", async () => {
    for (const question of ["Delete it?", "Keep it?"]) {
      await askAfresh(fleet, wire, question);
      expect(await misses(() => ask(fleet, wire, "yes"))).toBe(true);
    }
    expect(await missesAfresh(wire, "keep it?")).toBe(true);
    fleet.write("who.md", `You are a judge of ${wire}.`);
    expect([await missesAfresh(wire, "Keep it?"), await missesAfresh(wire, "Keep it?")]).toEqual([true, false]);
  });

  test("a tool call and a reply that was cut short are never kept", async () => {
    fleet.server.script = ({ last }) => (last.role === "user" ? { text: "on it", ...tally("acts") } : "done");
    for (const _ of [1, 2]) await askAfresh(fleet, wire, "act");
    expect(timesRun(fleet, `${wire}/acts`)).toBe(2);
    fleet.server.script = () => ({ text: "and th", finish: "length", usage: { output: 32_768 } });
    expect([await missesAfresh(wire, "long"), await missesAfresh(wire, "long")]).toEqual([true, true]);
  });
});

async function newConversation(worker) {
  const after = await fleet.cursor();
  await enter(fleet, worker, "/new");
  await fleet.event(({ type }) => type === "conversation", after);
}

test("a typed prompt is cached too, and another tool set is a miss", async () => {
  await newConversation("anthropic");
  await askInPane(fleet, "anthropic", "by hand");
  await newConversation("anthropic");
  expect((await askInPane(fleet, "anthropic", "by hand")).detail).toContain("(cached)");
  await newConversation("anthropic");
  await enter(fleet, "anthropic", "/fewer");
  await fleet.untilScreen("anthropic", "one tool left");
  await askInPane(fleet, "anthropic", "by hand");
  expect(fleet.server.requests.map(({ tools }) => tools.length > 1)).toEqual([true, false]);
});

test("it outlives a restart, but not a change of model or temperature", async () => {
  await askAfresh(fleet, "openai", "stable");
  await fleet.ok("restart", "openai");
  expect((await fleet.run(["send", "openai", "--fresh", "--wait", "stable"])).stderr).toContain("response cache");
  for (const flags of ["--model openai/other", "--temperature 0"]) {
    await fleet.ok("restart", "openai", ...flags.split(" "));
    expect(await missesAfresh("openai", "stable"), flags).toBe(true);
  }
});

test("a reply expires after semanticCacheTtl", async () => {
  await askAfresh(fleet, "anthropic", "fleeting");
  fleet.writeManifest(spec({ semanticCacheTtl: 1 }));
  await poll(
    () => "a miss",
    () => missesAfresh("anthropic", "fleeting"),
  );
});
