import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { ask, ended, post, requestFor, sharedFleet } from "../fleet/helpers.ts";
import { echo } from "../rig/index.ts";
import { askAfresh, askInPane, bash, bothWires, maxTokensOf, tally, timesRun, WIRES } from "./helpers.ts";

const fleet = await sharedFleet((server) => ({
  providers: bothWires(server),
  agents: {
    defaults: { maxTokens: 1234, temperature: 0.9 },
    profiles: {
      tuned: { temperature: 0, maxToolIterations: 3, systemPromptFile: "who.md" },
      loose: { maxTokens: 777, enableSelfCorrection: false },
    },
  },
  workers: WIRES.map((wire) => ({ id: wire, model: `${wire}/first`, profile: "tuned" })),
}));

beforeAll(async () => {
  for (const wire of WIRES) fleet.write(`${wire}/who.md`, "\uFEFFYou are a lighthouse keeper.\r\n");
  await fleet.ok("up");
});

const keepsCallingTools = (file) => (request) => (request.tools.length > 0 ? tally(file) : "half done");
const failsOnce = ({ last }) => (last.role === "tool" ? "seen" : bash("exit 3"));

describe.each(WIRES)("over the %s format", (wire) => {
  test.each([
    ["sent", ask],
    ["typed", askInPane],
  ])("a %s prompt has the model, key, maxTokens, temperature, identity and limit on rounds", async (how, prompt) => {
    fleet.server.script = keepsCallingTools(how);
    await prompt(fleet, wire, `${how} work`);
    const { requests } = fleet.server;
    expect(requests.map(({ tools }) => tools.length > 0)).toEqual([true, true, true, false]);
    expect(requests[3].last.text).toContain("how far you got");
    expect(timesRun(fleet, `${wire}/${how}`)).toBe(3);
    for (const request of requests) {
      expect(request).toMatchObject({ wire, model: "first", key: `${wire}-key`, body: { temperature: 0 } });
      expect(maxTokensOf(request)).toBe(1234);
      expect(request.system).toMatch(/^You are a lighthouse keeper\./);
      expect(request.system).not.toContain("coding assistant");
    }
  });

  test("a turn that is cut off says by which setting, even if the model calls a tool that is not on offer", async () => {
    fleet.server.script = () => tally("stubborn");
    const { code, stdout, stderr } = await fleet.run(["send", wire, "--wait", "go on"]);
    expect([code, stdout.trim() !== ""]).toEqual([1, true]);
    expect(stderr).toContain("maxToolIterations");
    expect(timesRun(fleet, `${wire}/stubborn`)).toBe(3);

    fleet.server.script = () => ({ text: "and th", finish: "length", usage: { output: 1234 } });
    expect(await ask(fleet, wire, "write at length")).toMatchObject({ reply: "and th", cutOffBy: "maxTokens" });
  });

  test("a failed tool call, and no other, is followed by a request to reflect", async () => {
    fleet.server.script = ({ last }) =>
      last.role === "tool" ? "seen" : { tools: [...bash("exit 3").tools, ...bash("true").tools] };
    await askAfresh(fleet, wire, "try both");
    const results = fleet.server.requests[1].messages.filter(({ role }) => role === "tool");
    expect(results.map(({ text }) => text.includes("reflect"))).toEqual([true, false]);
    expect(JSON.stringify(fleet.transcripts(wire))).not.toContain("reflect briefly");
  });
});

test("systemPromptFile is read again for each turn, and its last text holds while it is missing", async () => {
  const file = fleet.write("openai/who.md", "You are a ferryman.");
  expect((await requestFor(fleet, "openai", "who now?")).system).toMatch(/^You are a ferryman\./);
  rmSync(file);
  expect((await requestFor(fleet, "openai", "and now?")).system).toMatch(/^You are a ferryman\./);
  fleet.write(file, "You are a ferryman.");
});

test("rounds from before a crash count towards maxToolIterations", async () => {
  const script = keepsCallingTools("crash");
  fleet.server.script = (request) => (fleet.server.requests.length === 3 ? { stall: "silent" } : script(request));
  const id = await post(fleet, "openai", "survive");
  await fleet.server.request((request) => request === fleet.server.requests[2]);
  process.kill((await fleet.worker("openai")).pid, "SIGKILL");
  expect(await ended(fleet, id)).toMatchObject({ reply: "half done", cutOffBy: "maxToolIterations" });
  expect(timesRun(fleet, join("openai", "crash"))).toBe(3);
});

test("a bad flag is named, and leaves the lane as it is", async () => {
  const { pid } = await fleet.worker("openai");
  for (const [args, named] of [
    [["--temperature", "3"], "--temperature"],
    [["--profile", "tunde"], "tuned"],
    [["--set", "maxTokenz=1"], "maxTokens"],
  ]) {
    const result = await fleet.run(["restart", "openai", ...args]);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(named) });
  }
  expect(await fleet.worker("openai")).toMatchObject({ pid, flags: null });
});

test("flags on restart and up win over the manifest, for those lanes, and hold until down", async () => {
  const flags = ["--profile", "loose", "--model", "anthropic/flagged", "--temperature", "1", "--max-iterations", "1"];
  await fleet.ok("restart", "openai", ...flags);
  await fleet.ok("restart", "--supervisor");
  await fleet.ok("restart", "openai", "--fresh");
  fleet.server.script = failsOnce;
  await ask(fleet, "openai", "under flags");
  const [first, second] = fleet.server.requests;
  expect(first).toMatchObject({ wire: "anthropic", model: "flagged", body: { temperature: 1, max_tokens: 777 } });
  expect(second.tools).toEqual([]);
  expect(second.messages.find(({ role }) => role === "tool").text).not.toContain("reflect");
  fleet.server.script = echo;
  expect((await requestFor(fleet, "anthropic", "the other lane")).model).toBe("first");

  await fleet.ok("down");
  await fleet.ok("up", "openai", "--set", "maxTokens=55");
  const request = await requestFor(fleet, "openai", "after down");
  expect([request.model, request.body.temperature, maxTokensOf(request)]).toEqual(["first", 0, 55]);
});
