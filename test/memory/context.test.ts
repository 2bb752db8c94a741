import fc from "fast-check";
import { expect, test } from "vitest";
import { compactionPlan } from "../../src/policy/compaction.ts";
import { ask, bash, lastRequest, prompts } from "../recovery/helpers.ts";
import { echo, prepareFleet, startFleet } from "../rig/index.ts";
import { bulk, filling, isSummary, kinds, withWindow } from "./pass-helpers.ts";

const NO_PASS = { clawa: { memoryPass: { enabled: false } } };

test("the pass is due no later than compaction, which leaves room, whatever the window and budget", () => {
  const sizes = fc.integer({ min: 4000, max: 2_000_000 });
  const holds = fc.property(
    sizes,
    fc.option(sizes, { nil: undefined }),
    fc.integer({ min: 1, max: 99 }),
    (window, tokenBudget, memoryPassPercent) => {
      const plan = compactionPlan({ tokenBudget, memoryPassPercent, autoConsolidate: true }, window, {
        reserveTokens: 16_384,
        keepRecentTokens: 20_000,
      });
      expect(plan.passAt).toBeLessThanOrEqual(plan.compactAt);
      expect(plan.compactAt).toBeLessThanOrEqual(Math.min(window - 1000, tokenBudget ?? window));
      expect(plan.keepRecentTokens).toBeLessThan(plan.compactAt / 2);
    },
  );
  fc.assert(holds, { seed: 1 });
});

test("past tokenBudget Pi compacts, after a pass, with consolidationModel", async () => {
  const fleet = await startFleet(withWindow(128_000, {}, { tokenBudget: 20_000, consolidationModel: "local/cheap" }));
  const sizes = [100, 17_000, 20_500, 20_600];
  fleet.server.script = (request) =>
    isSummary(request) ? "a summary" : filling(sizes.shift() ?? 100, { text: bulk(20_000) });
  for (const text of ["one", "two", "three", "four"]) await ask(fleet, "coder", text);
  expect(kinds(fleet)).toEqual(["turn", "turn", "turn", "pass", "summary", "turn"]);
  expect(fleet.server.requests.map((request) => request.model === "cheap")).toEqual(
    fleet.server.requests.map(isSummary),
  );
});

test.each([
  ["the person's own reserve moves compaction and the pass", { reserveTokens: 30_000 }, {}],
  [
    "tokenBudget holds beside the person's figures for the model",
    { modelOverrides: { "local/m": { reserveTokens: 1000 } } },
    { tokenBudget: 98_000 },
  ],
])("%s", async (_, compaction, defaults) => {
  const fleet = await prepareFleet(withWindow(128_000, {}, defaults));
  fleet.write(`${fleet.piFolder}/settings.json`, JSON.stringify({ compaction }));
  await fleet.ok("up");
  const sizes = [100, 80_000, 99_000, 99_100];
  fleet.server.script = (request) =>
    isSummary(request) ? "a summary" : filling(sizes.shift() ?? 100, { text: bulk(128_000) });
  for (const text of ["one", "two", "three", "four"]) await ask(fleet, "coder", text);
  expect(kinds(fleet)).toEqual(["turn", "turn", "turn", "pass", "summary", "turn"]);
});

test("nothing is dropped until twice memoryWindow, and then Pi compacts down to the window", async () => {
  const fleet = await startFleet(withWindow(128_000, NO_PASS, { memoryWindow: 4 }));
  fleet.server.script = (request) => (isSummary(request) ? "a summary" : echo(request));
  for (const text of ["one", "two", "three", "four"]) await ask(fleet, "coder", text);
  expect(prompts(await fleet.server.request("four"))).toEqual(["one", "two", "three", "four"]);
  await ask(fleet, "coder", "five");
  expect(kinds(fleet)).toEqual(["turn", "turn", "turn", "turn", "summary", "turn"]);
  expect(prompts(lastRequest(fleet))).toEqual([expect.stringContaining("a summary"), "three", "four", "five"]);
});

test("without autoConsolidate older turns are left out, tool traffic is not counted, and the transcript stays whole", async () => {
  const fleet = await startFleet(withWindow(128_000, {}, { maxHistoryMessages: 3, autoConsolidate: false }));
  fleet.server.script = (request) => (request.last.text === "three" ? bash("echo traffic") : echo(request));
  for (const text of ["one", "two", "three", "four"]) await ask(fleet, "coder", text);
  expect(lastRequest(fleet).messages.map(({ text }) => text.trim())).toEqual([
    "three",
    "",
    "traffic",
    "re: three",
    "four",
  ]);
  expect(kinds(fleet)).not.toContain("summary");
  expect(fleet.transcripts("coder")[0].filter(({ customType }) => customType === "message")).toHaveLength(4);
});
