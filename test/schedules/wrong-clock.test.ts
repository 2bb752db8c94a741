import { expect, test, vi } from "vitest";
import { MOST_RUNS_AN_HOUR } from "../../src/policy/schedule.ts";
import { HOUR, MINUTE } from "../../src/policy/timing.ts";
import { pulse, World } from "./world.ts";

const DAY = 24 * HOUR;
const YEAR = 365 * DAY;
const DAILY = { cron: "0 14 * * *", timezone: "UTC" };

/** It is 12:00 on 7 January. */
function started(timing?: object, files: Record<string, string> = {}): World {
  const world = new World({ workers: [{ id: "a", schedules: timing ? [{ prompt: "go", ...timing }] : [] }] });
  for (const [path, text] of Object.entries(files)) world.write(`a/${path}`, text);
  world.finish(world.sweep());
  return world;
}

/** Puts the clock off by so much for a tick, and right again. Gives the number of runs that this caused. */
function glitch(world: World, ms: number, restart = false): number {
  const posted = world.jump(ms);
  world.finish(posted);
  if (restart) world.restart();
  return posted.length + world.jump(-ms).length;
}

test.each([
  [{ every: "1h" }, ["01-07T13:00", "01-07T14:00"]],
  [{ cron: "30 * * * *" }, ["01-07T12:30", "01-07T13:30"]],
  [DAILY, ["01-07T14:00"]],
  [{ at: "2030-01-07T12:20Z" }, ["01-07T12:20"]],
])("%j runs at its times after the clock was a year off for a moment", (timing, runs) => {
  for (const [ms, restart, early] of [
    [YEAR, false, 1],
    [YEAR, true, 1],
    [-YEAR, false, 0],
  ] as const) {
    const world = started(timing);
    expect(glitch(world, ms, restart)).toBe(early);
    expect(world.pass(2 * HOUR, 10 * MINUTE)).toEqual(runs);
  }
});

test("a heartbeat and a pulse with quiet hours run again too", () => {
  const beating = started(undefined, { "HEARTBEAT.md": "Check the queue." });
  glitch(beating, YEAR);
  expect(beating.pass(HOUR, 10 * MINUTE)).toEqual(["01-07T12:30", "01-07T13:00"]);

  const quiet = started(undefined, { "pulses/p/PULSE.md": pulse("schedule: every 1h\nquietHours: 00:00-06:00") });
  // The wrong time is in the quiet hours, and the second is not.
  expect(glitch(quiet, YEAR + 14 * HOUR)).toBe(0);
  expect(quiet.pass(HOUR, HOUR)).toEqual(["01-07T13:00"]);
  expect(glitch(quiet, YEAR)).toBe(1);
  expect(quiet.pass(HOUR, HOUR)).toEqual(["01-07T14:00"]);
});

test("a reminder that a wrong clock set off early still comes at its time, and then is gone", () => {
  const world = started();
  const timing = { kind: "at", time: world.now + 20 * MINUTE } as const;
  const reminder = { name: "tea", source: "agent", title: "Tea", prompt: "Tea", timing } as const;
  world.store.db.write(() => world.scheduler.add("a", reminder));
  world.finish(world.jump(YEAR));
  expect(world.list()).toEqual([]);
  world.jump(-YEAR);
  expect(world.pass(HOUR, 10 * MINUTE)).toEqual(["01-07T12:20"]);
  expect(world.store.schedules.added("a")).toEqual([]);

  // One that was only late is kept out of sight for a day.
  world.store.db.write(() => world.scheduler.add("a", { ...reminder, timing: { ...timing, time: world.now + 1 } }));
  expect(world.pass(2 * DAY, HOUR)).toEqual(["01-07T14:00"]);
  world.list();
  expect(world.store.schedules.added("a")).toEqual([]);
});

test("runs that were counted in the future use up no allowance", () => {
  const world = started(undefined, { "pulses/p/PULSE.md": pulse("schedule: every 10m") });
  world.store.db.write(() => {
    for (let run = 0; run < MOST_RUNS_AN_HOUR; run++) world.store.schedules.countRun("a", world.now + YEAR);
  });
  expect(world.pass(10 * MINUTE, 10 * MINUTE)).toEqual(["01-07T12:10"]);
});

test.each([
  [DAILY, HOUR, []],
  [{ at: "2030-01-07T14:00Z" }, HOUR, []],
  [{ cron: "0 * * * *" }, 2000, ["01-07T15:09"]],
  [{ every: "30m" }, HOUR, ["01-07T13:30", "01-07T14:00"]],
])("%j, with the clock set back by %i ms after a run, neither repeats it nor stalls", (timing, ms, runs) => {
  const world = started(timing);
  expect(world.pass(2 * HOUR, 10 * MINUTE)).toContain("01-07T14:00");
  expect(world.jump(-ms)).toEqual([]);
  expect(world.pass(70 * MINUTE, 10 * MINUTE)).toEqual(runs);
});

test("a response that was cached in the future is not served for a year", () => {
  const { responses } = started().store;
  const ahead = Date.now() + YEAR;
  vi.spyOn(Date, "now").mockReturnValue(ahead);
  responses.put("a", "early", "stale");
  vi.restoreAllMocks();
  responses.put("a", "now", "fresh");
  expect(["early", "now"].map((key) => responses.get("a", key, 60))).toEqual([undefined, "fresh"]);
});
