import { expect, test } from "vitest";
import { tooLargeFor } from "../../src/policy/context-fit.ts";

test("a prompt is refused from the size of the window up, with both sizes stated", () => {
  expect(tooLargeFor(1000, "x".repeat(3996))).toBeUndefined();
  expect(tooLargeFor(1000, "x".repeat(8000))).toMatch(/2000 tokens.*holds 1000/);
});

test("size is measured in bytes, not characters", () => {
  expect(tooLargeFor(1000, "語".repeat(1500))).toBeDefined();
});
