import { expect, test } from "vitest";
import { tooLargeFor } from "../../src/policy/context-fit.ts";

test("a prompt must leave room for instructions and a reply, and a refusal states both sizes", () => {
  expect(tooLargeFor(1000, "x".repeat(3000))).toBeUndefined();
  expect(tooLargeFor(1000, "x".repeat(3600))).toMatch(/900 tokens.*holds 1000/);
  expect(tooLargeFor(128_000, "x".repeat(480_000))).toBeUndefined();
});

test("size is measured in bytes, not characters", () => {
  expect(tooLargeFor(1000, "語".repeat(1500))).toBeDefined();
});
