import { expect, onTestFinished, test, vi } from "vitest";
import { Meter } from "../../src/engines/meter.ts";
import { Waiting } from "../../src/engines/waiting.ts";

/** A meter whose supervisor answers as `permit` does. */
function meterWith(permit, waiting = new Waiting()) {
  const shown = [];
  const host = { caps: () => ({ capped: true }), impatient: false, show: ({ overBudget }) => shown.push(overBudget) };
  return { shown, meter: new Meter({ request: async () => permit() }, host, waiting) };
}

function setClock(time) {
  vi.setSystemTime(time);
  onTestFinished(() => void vi.useRealTimers());
}

// Each would pass after the routine check a minute later, so the limit is below that.
const SOONER = { timeout: 30_000 };

test("a paused turn asks again at midnight", SOONER, async () => {
  setClock(new Date(2030, 0, 1, 23, 59, 59, 999));
  const answers = ["spent", null];
  const { meter, shown } = meterWith(() => answers.shift());
  expect(await meter.permit({}, undefined)).toBeUndefined();
  expect(shown).toEqual(["spent", null]);
});

test("a limit that is raised while the refusal is on its way is not missed", SOONER, async () => {
  setClock(new Date(2030, 0, 1, 12));
  const waiting = new Waiting();
  const answers = ["spent", null];
  const { meter, shown } = meterWith(() => {
    waiting.wake();
    return answers.shift();
  }, waiting);
  await meter.permit({}, undefined);
  expect(shown).toEqual(["spent", null]);
});
