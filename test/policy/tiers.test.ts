import fc from "fast-check";
import { expect, test } from "vitest";
import { tierFor } from "../../src/policy/tiers.ts";

const SETTINGS = { seed: 1, numRuns: 500 };
const tier = (prompt, earlierMessages = 0, earlierToolCalls = 0) =>
  tierFor({ prompt, earlierMessages, earlierToolCalls }).tier;

test("each rule holds up to its boundary", () => {
  expect([99, 100, 2000, 2001].map((length) => tier("x".repeat(length)))).toEqual(["low", "medium", "medium", "high"]);
  expect([10, 11].map((breaks) => tier("x\n".repeat(breaks)))).toEqual(["low", "medium"]);
  expect([tier("go", 30, 10), tier("go", 31, 0), tier("go", 0, 11)]).toEqual(["low", "high", "high"]);
  expect([199, 200].map((length) => tier("What is ".padEnd(length, "x")))).toEqual(["low", "medium"]);
  expect(tier("```x```")).toBe("medium");
});

test("a simple question stays low in a long conversation, and words count only whole", () => {
  expect(tier("Thanks!", 100, 100)).toBe("low");
  expect(tier("history of the listener", 100)).toBe("high");
  expect(tier("undistributed profits")).toBe("low");
});

test("a heavy word makes any prompt high, and the reason quotes it", () => {
  const heavy = fc.constantFrom("refactor", "Architecture", "MIGRATE", "concurrency", "security audit");
  const property = fc.property(fc.constantFrom("", "hi", "what is"), heavy, fc.string(), (before, word, after) => {
    const chosen = tierFor({ prompt: `${before} ${word} ${after}`, earlierMessages: 0, earlierToolCalls: 0 });
    expect(chosen).toEqual({ tier: "high", why: expect.stringContaining(word) });
  });
  fc.assert(property, SETTINGS);
});

test("a longer conversation never lowers the tier", () => {
  const rank = (...facts) => ["low", "medium", "high"].indexOf(tier(...facts));
  const counts = fc.tuple(fc.nat(40), fc.nat(15), fc.nat(40), fc.nat(15));
  const property = fc.property(
    fc.string({ maxLength: 300, size: "max" }),
    counts,
    (prompt, [messages, calls, moreMessages, moreCalls]) =>
      rank(prompt, messages + moreMessages, calls + moreCalls) >= rank(prompt, messages, calls),
  );
  fc.assert(property, SETTINGS);
});
