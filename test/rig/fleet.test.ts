import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { Fleet } from "./fleet.ts";
import { gate, startFleet } from "./index.ts";

test("the rig follows a typed prompt from the pane to the model and the transcript", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const held = gate();
  fleet.server.script = () => held.hold("the answer");
  const { pid } = await fleet.worker("coder");
  const { supervisor } = await fleet.status();
  expect(fleet.processes().map((found) => found.pid)).toEqual(expect.arrayContaining([pid, supervisor.pid]));
  const before = await fleet.cursor();

  await fleet.type("coder", "-a question;");
  await fleet.untilScreen("coder", "-a question;");
  await fleet.press("coder", "Enter");
  expect((await fleet.server.request()).last.text).toBe("-a question;");
  await fleet.until("coder", "working");
  held.open();
  await fleet.until("coder", "idle");

  await fleet.untilScreen("coder", "the answer");
  expect((await fleet.event(({ worker }) => worker === "coder", before)).seq).toBeGreaterThan(before);
  expect(JSON.stringify(fleet.transcripts("coder"))).toContain("the answer");
});

test("close fails if a process is left, and ends it", async () => {
  const fleet = await Fleet.create();
  await fleet.exec("sh", ["-c", "sleep 60 >/dev/null 2>&1 &"]).ok();
  await expect(fleet.close()).rejects.toThrow(/Left running: \d+/);
  expect(fleet.processes()).toEqual([]);
  expect(existsSync(fleet.root)).toBe(false);
});
