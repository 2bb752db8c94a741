import { expect, test } from "vitest";
import { runChaos } from "../../scripts/chaos/run.ts";
import { oneMachine } from "../../scripts/chaos/site.ts";
import { summaryOf } from "../../scripts/chaos/summary.ts";

test("kills and a full disk, among sleeping lanes of every engine, lose, double and reorder nothing", {
  timeout: 420_000,
}, async () => {
  const verdict = await runChaos(await oneMachine(), 1, 0.5);
  const { acknowledged, kills, messages, conversations } = verdict.records;
  const summary = summaryOf(verdict);
  expect(verdict.violations, summary).toEqual([]);

  // A run in which little happened would prove nothing.
  expect(acknowledged.length, summary).toBeGreaterThan(20);
  expect(verdict.records.sleeps, summary).toBeGreaterThan(0);
  expect(kills.map(({ target }) => target)).toEqual(expect.arrayContaining(["lane", "supervisor", "everything"]));
  if (process.platform === "linux") expect(kills.map(({ target }) => target)).toContain("disk");
  for (const { entered } of Object.values(conversations)) expect(entered.length, summary).toBeGreaterThan(0);
  expect(messages.filter(({ from }) => from in conversations).length, summary).toBeGreaterThan(0);
});
