import fc from "fast-check";
import { expect, test } from "vitest";
import { StreamCount } from "../../src/policy/overrun.ts";
import { Repeats } from "../../src/policy/repeats.ts";

/** The verdict on each round. A call is written as `command=result`. */
function verdicts(rounds: string[][], tookMs = 0, limit = 5) {
  const repeats = new Repeats(limit);
  return rounds.map((round) => {
    repeats.called(0);
    for (const [command, result = ""] of round.map((call) => call.split("=")))
      repeats.answered({ name: "bash", args: { command }, result });
    return repeats.roundEnded(tookMs);
  });
}

const times = (count, ...rounds) => Array.from({ length: count }, () => rounds).flat();

test("any cycle of calls is stopped within as many laps as the limit, and one more", () => {
  const cycle = fc.array(fc.array(fc.constantFrom("a", "b=1", "b=2", "c"), { minLength: 1 }), { minLength: 1 });
  const property = fc.property(cycle, fc.integer({ min: 2, max: 8 }), (rounds, limit) => {
    expect(verdicts(times(limit + 1, ...rounds), 0, limit)).toContain("stop");
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  [
    "a test that fails alike after each new edit",
    Array.from({ length: 20 }, (_, n) => [[`edit ${n}`], ["test=no"]]).flat(),
    0,
  ],
  ["one response with many equal calls", [Array(20).fill("roll")], 0],
  ["a look that follows a sleep", times(20, ["sleep 1"], ["cat log=none"]), 1000],
  ["a call that takes long by itself", times(20, ["gh run view=pending"]), 30_000],
])("%s is no loop", (_, rounds, tookMs) => {
  expect(verdicts(rounds, tookMs).filter(Boolean)).toEqual([]);
});

test("naming sleep without waiting is no excuse, nor is a slow machine", () => {
  expect(verdicts(times(5, ["sleep 0"]), 20)).toEqual([undefined, undefined, "warn", undefined, "stop"]);
  expect(verdicts(times(5, ["npm test"]), 9000).at(-1)).toBe("stop");
  expect(verdicts(times(5, ["timeout 60 npm test"]), 9000).at(-1)).toBe("stop");
});

test("text that a server has escaped counts as the model wrote it, and endless blanks are still cut", () => {
  expect(new StreamCount(1000, Infinity).add("call", "\\u0434\\u0430 ".repeat(900))).toBeUndefined();
  expect(new StreamCount(1000, Infinity).add("text", " ".repeat(200_000))).toBe("maxTokens");
});

test("a stream is cut at the same length however it is split, and thinking has room of its own", () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 5000 }),
    fc.integer({ min: 1, max: 999 }),
    (size, maxTokens) => {
      const count = new StreamCount(maxTokens, Infinity);
      expect(count.add("thinking", "x".repeat(100_000))).toBeUndefined();
      while (!count.add("text", "x".repeat(size)));
      expect(count.text).toHaveLength(4 * Math.ceil(1.5 * maxTokens));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});
