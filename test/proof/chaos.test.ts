import { expect, test } from "vitest";
import { runChaos } from "../../scripts/chaos/run.ts";
import { summaryOf } from "../../scripts/chaos/summary.ts";

test("a minute of kills loses, doubles and reorders nothing", { timeout: 420_000 }, async () => {
  const verdict = await runChaos(1, 1);
  const { acknowledged, kills, messages, conversations } = verdict.records;
  const summary = summaryOf(verdict);
  expect(verdict.violations, summary).toEqual([]);

  // A run in which little happened would prove nothing.
  expect(acknowledged.length, summary).toBeGreaterThan(40);
  expect(kills.map(({ target }) => target)).toEqual(expect.arrayContaining(["lane", "supervisor", "everything"]));
  expect(messages.filter(({ from }) => from in conversations).length, summary).toBeGreaterThan(0);
});
