import fc from "fast-check";
import { expect, test } from "vitest";
import { add, due, type Folds, limitQuiet, nextDue, told, withdraw } from "../../src/bridges/notify/folding.ts";
import { desktopCommand } from "../../src/bridges/notify/targets.ts";
import { notificationOf } from "../../src/bridges/notify/wording.ts";

const QUIET_MS = 30;
const notice = (worker, text = "", lasting = false) => ({ on: "failed" as const, worker, text, at: "", lasting });
const empty = (): Folds => ({ waiting: {}, quietUntil: {} });

test("each repeat is counted once, also one that comes during a delivery, and a worker is named once in a quiet time", () => {
  const step = fc.record({ worker: fc.constantFrom("a", "b", "c"), after: fc.nat(40), duringDelivery: fc.boolean() });
  const property = fc.property(fc.array(step, { maxLength: 40 }), (steps) => {
    const folds = empty();
    const lastTold = new Map();
    let [now, counted] = [0, 0];
    function deliver(meanwhile = () => {}) {
      const notices = due(folds, now);
      for (const { worker, count } of notices) {
        expect(now - (lastTold.get(worker) ?? -QUIET_MS)).toBeGreaterThanOrEqual(QUIET_MS);
        lastTold.set(worker, now);
        counted += count;
      }
      meanwhile();
      told(folds, notices, now, QUIET_MS);
    }
    for (const { worker, after, duringDelivery } of steps) {
      now += after;
      add(folds, notice(worker));
      deliver(() => duringDelivery && add(folds, notice(worker)));
    }
    while (nextDue(folds) < Infinity) {
      now = Math.max(now, nextDue(folds));
      deliver();
    }
    expect(counted).toBe(steps.length + steps.filter(({ duringDelivery }) => duringDelivery).length);
  });
  fc.assert(property, { seed: 11, numRuns: 300 });
});

test("a state that has passed is not told, but a message that failed is", () => {
  const folds = empty();
  add(folds, notice("lane", "crashed", true));
  add(folds, notice("message", "HTTP 400"));
  add(folds, notice("both", "HTTP 400"));
  add(folds, notice("both", "crashed", true));
  for (const worker of ["lane", "message", "both"]) withdraw(folds, { on: "failed", worker });
  expect(due(folds, 0).map(({ worker }) => worker)).toEqual(["message", "both"]);
});

test("any number of lanes make one notification that fits in a Discord message and holds no escape code", () => {
  const property = fc.property(
    fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 200 })),
    fc.string({ unit: "binary" }),
    (lanes, text) => {
      const notices = Array.from({ length: lanes }, (_, index) => ({
        ...notice(String(index).padEnd(64, "w"), `\x1b[2J\0${text}`.repeat(900)),
        count: 1000,
      }));
      const { title, text: body, items } = notificationOf("F".repeat(500), notices);
      expect(`${title}\n${body}`.length).toBeLessThanOrEqual(2000);
      expect(body.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
      for (const line of body.split("\n")) expect(line).toMatch(/^(\d+w|… and \d+ more$)/);
      expect(items).toHaveLength(lanes);
    },
  );
  fc.assert(property, { seed: 11, numRuns: 50 });
});

test("a desktop gets the text as an argument, never as script or markup", () => {
  const notification = { title: "-t", text: '<a href="x">\\074 & "', items: [] };
  expect(desktopCommand("linux", notification).slice(2)).toEqual(["--", "-t", '&lt;a href="x"&gt;\\\\074 &amp; "']);
  expect(desktopCommand("darwin", notification).slice(3)).toEqual(["--", "-t", notification.text]);
});

test("a quiet time that began while the clock was ahead ends like any other", () => {
  const folds = empty();
  add(folds, notice("a"));
  told(folds, due(folds, 1e12), 1e12, QUIET_MS);
  add(folds, notice("a"));
  limitQuiet(folds, 100, QUIET_MS);
  expect(nextDue(folds)).toBe(100 + QUIET_MS);
});
