import { expect, test } from "vitest";
import { reportFor } from "../../src/policy/reports.ts";

test.each([
  ["auto", " Done.\n", "Done."],
  ["auto", "[CLAWAS] Done.", "Done."],
  ["auto", "Done.\r\n [QUIET] \r\nMore.", undefined],
  ["auto", "The tag [quiet] is documented.", "The tag [quiet] is documented."],
  ["auto", " \n", undefined],
  ["explicit", "\n[CLAWAS] Done.", "Done."],
  ["explicit", "Done. [CLAWAS]", undefined],
  ["explicit", "[CLAWAS]", undefined],
  ["off", "[CLAWAS] Done.", undefined],
])("in mode %s the reply %j makes the report %j", (mode, reply, report) => {
  expect(reportFor(mode, { reply, toolsUsed: ["bash"] }, "Earlier.")).toBe(report);
});

test("a turn that used the report tool, or repeats the last report, makes none", () => {
  expect(reportFor("auto", { reply: "Done.", toolsUsed: ["message_main_claw"] }, undefined)).toBeUndefined();
  expect(reportFor("explicit", { reply: "[CLAWAS] Done.", toolsUsed: [] }, "Done.")).toBeUndefined();
});
