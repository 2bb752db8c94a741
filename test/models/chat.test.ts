import { join } from "node:path";
import { expect, test } from "vitest";
import { inTerminal, promptsIn, sharedFleet } from "../fleet/helpers.ts";
import { bothWires, maxTokensOf, takeModels, tally, timesRun, WIRES } from "./helpers.ts";

const fleet = await sharedFleet((server) => ({
  providers: bothWires(server),
  agents: {
    defaults: { workspace: "desk", maxTokens: 999 },
    profiles: { poet: { model: "anthropic/verse", temperature: 0.8, systemPromptFile: "poet.md" } },
  },
  workers: ["coder"],
}));
fleet.write("desk/poet.md", "You are a poet.");

test("chat -m starts the supervisor but no lane, and prints only the reply", async () => {
  expect(await fleet.run(["chat", "-m", "-"], { input: "/new is only text" })).toEqual({
    code: 0,
    stdout: "re: /new is only text\n",
    stderr: "",
  });
  // The same again: the cache is off unless it is asked for.
  expect(await fleet.json("chat", "-m", "/new is only text")).toMatchObject({ state: "done", cached: false });
  expect(fleet.server.requests.map(promptsIn)).toEqual([["/new is only text"], ["/new is only text"]]);
  expect((await fleet.worker("coder")).state).toBe("stopped");
  expect(await fleet.json("usage")).toMatchObject([{ worker: "main", model: "local/m", responses: 2 }]);
});

test.each(WIRES)("chat -m takes a profile and flags over the %s format, and works in the workspace", async (wire) => {
  fleet.server.script = ({ model, tools }) =>
    model === "down" ? { status: 503 } : tools.length > 0 ? tally(wire) : "so far";
  const flags = `--profile poet --model ${wire}/down --max-iterations 1 --set modelFallbacks=${wire}/up`;
  const result = await fleet.run(["chat", "-m", "work", ...flags.split(" ")]);
  expect(result).toMatchObject({ code: 1, stdout: "so far\n", stderr: expect.stringContaining("maxToolIterations") });
  for (const request of fleet.server.requests) {
    expect(request).toMatchObject({
      wire,
      body: { temperature: 0.8 },
      system: expect.stringMatching(/^You are a poet/),
    });
    expect(maxTokensOf(request)).toBe(999);
  }
  expect(takeModels(fleet)).toEqual(["down", "up", "up"]);
  expect(timesRun(fleet, join("desk", wire))).toBe(1);
});

test("chat -m waits out no outage, and bad input calls no model", async () => {
  for (const [args, why] of [
    [["-m", " "], "empty"],
    [[], "needs a terminal"],
    [["-m", "hi", "--profile", "peot"], "poet"],
    [["-m", "hi", "--set", "systemPromptFile=absent.md"], "absent.md"],
  ]) {
    expect(await fleet.run(["chat", ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(why) });
  }
  fleet.server.script = () => ({ status: 429, message: "slow down" });
  const limited = await fleet.run(["chat", "-m", "hi"]);
  expect(limited).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("local/m: 429 slow down") });
  expect(fleet.server.requests).toHaveLength(1);
});

test("chat in a terminal has its flags, carries on its conversation without them, and ends with the fleet", async () => {
  async function say(args, model, text) {
    const terminal = await inTerminal(fleet, ["chat", ...args]);
    await terminal.until(model);
    await terminal.press("-l", text);
    await terminal.until(text);
    await terminal.press("Enter");
    await terminal.until(`re: ${text}`);
    return terminal;
  }
  const first = await say(["--profile", "poet", "--temperature", "0.1"], "verse", "a sonnet");
  await first.press("C-d");
  await first.until("exit 0");
  const second = await say([], "re: a sonnet", "now prose");
  const [verse, prose] = fleet.server.requests;
  expect(verse).toMatchObject({ wire: "anthropic", model: "verse", body: { temperature: 0.1, max_tokens: 999 } });
  expect([prose.model, prose.body.temperature, prose.system.includes("a poet")]).toEqual(["m", undefined, false]);
  expect(promptsIn(prose)).toEqual(["a sonnet", "now prose"]);
  await fleet.ok("down");
  await second.until(/exit \d/);
});
