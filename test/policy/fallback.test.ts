import fc from "fast-check";
import { expect, test } from "vitest";
import { blamesRequest, Cooldowns } from "../../src/policy/fallback.ts";
import { nextTry, retryTime, statusMayPass } from "../../src/policy/outage.ts";

const SETTINGS = { seed: 1, numRuns: 500 };
const MINUTE = 60_000;
const fault = { model: "a", cause: "503", passing: true };
const firstAt = (cooldowns, now) => cooldowns.order(["a", "b"], now)[0];

test("a cool-down grows fivefold up to an hour, and a success starts it over", () => {
  const cooldowns = new Cooldowns(MINUTE);
  let now = 0;
  const coolsFor = (minutes) => {
    cooldowns.failed("a", fault, now);
    now += minutes * MINUTE;
    expect([firstAt(cooldowns, now - 1), firstAt(cooldowns, now)], `${minutes} minutes`).toEqual(["b", "a"]);
  };
  for (const minutes of [1, 5, 25, 60, 60]) coolsFor(minutes);
  cooldowns.succeeded("a");
  coolsFor(1);
});

test("failing as a last resort adds nothing, and the provider's own time wins", () => {
  const cooldowns = new Cooldowns(MINUTE);
  for (let now = 0; now < MINUTE; now += 1000) cooldowns.failed("a", fault, now);
  expect(firstAt(cooldowns, MINUTE)).toBe("a");
  cooldowns.failed("a", { ...fault, retryAt: 120 * MINUTE }, MINUTE);
  expect([firstAt(cooldowns, 120 * MINUTE - 1), firstAt(cooldowns, 120 * MINUTE)]).toEqual(["b", "a"]);
});

test("a cool-down that began while the clock was ahead is over once that is corrected", () => {
  const cooldowns = new Cooldowns(MINUTE);
  cooldowns.failed("a", fault, 1e12);
  expect(firstAt(cooldowns, 0)).toBe("a");
  cooldowns.failed("a", fault, 0);
  expect([firstAt(cooldowns, 1), firstAt(cooldowns, 5 * MINUTE)]).toEqual(["b", "a"]);
});

test("no model is ever dropped: those that failed go last, and each group keeps its order", () => {
  const models = ["a", "b", "c", "d"];
  const steps = fc.array(fc.tuple(fc.constantFrom(...models), fc.boolean()));
  const property = fc.property(steps, (outcomes) => {
    const cooldowns = new Cooldowns(MINUTE);
    for (const [now, [model, failed]] of outcomes.entries()) {
      if (failed) cooldowns.failed(model, fault, now);
      else cooldowns.succeeded(model);
    }
    const lastFailed = new Map(outcomes);
    const { sound = [], cooling = [] } = Object.groupBy(models, (model) =>
      lastFailed.get(model) ? "cooling" : "sound",
    );
    expect(cooldowns.order(models, outcomes.length)).toEqual([...sound, ...cooling]);
    expect(cooldowns.order(models, 61 * MINUTE)).toEqual(models);
  });
  fc.assert(property, SETTINGS);
});

test("errors are told apart: the request's fault, the account's, and what waiting may cure", () => {
  const statuses = [400, 401, 404, 408, 413, 422, 429, 500, 529];
  expect(statuses.filter((status) => blamesRequest(status, "no"))).toEqual([400, 413, 422]);
  expect(statuses.filter((status) => statusMayPass(status, "no"))).toEqual([408, 429, 500, 529]);
  expect(blamesRequest(400, "Your credit balance is too low")).toBe(false);
  expect(statusMayPass(429, "insufficient_quota")).toBe(false);
  const headers = ["2", new Date(9000).toUTCString(), "-1", "soon", undefined];
  expect(headers.map((header) => retryTime(header, 1000))).toEqual([3000, 9000, undefined, undefined, undefined]);
});

test("the next try is never before Retry-After, unless outageTimeout ends first", () => {
  const time = fc.integer({ min: 1, max: 600 * MINUTE });
  const chance = fc.double({ min: 0, max: 1, noNaN: true });
  const property = fc.property(time, time, fc.nat(2000), chance, (retryAt, deadline, round, chance) => {
    const at = nextTry({ faults: [{ ...fault, retryAt }], round, deadline }, 0, chance);
    return at >= Math.min(retryAt, deadline) && at <= Math.min(Math.max(retryAt, 1000) + 30_000, deadline);
  });
  fc.assert(property, SETTINGS);
});
