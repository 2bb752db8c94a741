import { readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { listCopies } from "../../src/maintenance/copies.ts";
import { makeCopy } from "../../src/maintenance/database.ts";
import { openStore } from "../../src/store/store.ts";
import { localDay } from "../../src/system/calendar.ts";
import { send } from "../recovery/helpers.ts";
import { poll, startFleet } from "../rig/index.ts";
import { temporaryPath } from "../store/folder.ts";
import { stateOf, zeroPage } from "./helpers.ts";

afterEach(() => void vi.useRealTimers());

function newState() {
  const path = temporaryPath("state.db");
  openStore(path).db.close();
  const folder = dirname(path);
  const copyOn = (time: string, beforeUpgrade = false) => {
    vi.setSystemTime(new Date(time));
    makeCopy(folder, beforeUpgrade);
  };
  return { path, copyOn, names: () => listCopies(folder).map((copy) => basename(copy.path)) };
}

test("the last copy of each of three days stays, and the one from before an upgrade, whatever the clock does", () => {
  const { copyOn, names } = newState();
  copyOn("2030-01-01T08:00", true);
  for (const time of [
    "2030-01-01T09:00",
    "2030-01-02T09:00",
    "2031-06-06T09:00",
    "2030-01-03T09:00",
    "2030-01-03T17:00",
  ])
    copyOn(time);

  expect(names()).toEqual([
    "6-2030-01-03T17-00-00.db",
    "4-2031-06-06T09-00-00.db",
    "3-2030-01-02T09-00-00.db",
    "1-2030-01-01T08-00-00-before-upgrade.db",
  ]);
});

test.each(["messages", "events_by_time"])("a database with a damaged %s pushes out no copy", (damaged) => {
  const { path, copyOn, names } = newState();
  copyOn("2030-01-01T09:00");
  zeroPage(path, damaged);

  expect(() => copyOn("2030-01-01T10:00")).toThrow("is damaged");
  expect(names()).toEqual(["1-2030-01-01T09-00-00.db"]);
});

test("a fleet has a private copy after down, and makes the day's copy while it is up", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", autostart: false }] });
  await fleet.ok("down");
  const [{ path }] = listCopies(stateOf(fleet));
  expect(statSync(path).mode & 0o777).toBe(0o600);
  renameSync(path, stateOf(fleet, "copies", "1-2020-01-01T09-00-00.db"));

  await fleet.ok("up");

  await poll(
    () => "today's copy",
    () => listCopies(stateOf(fleet)).length === 2,
  );
  expect(listCopies(stateOf(fleet)).map(({ day }) => day)).toEqual([localDay(new Date()), "2020-01-01"]);
});

test.each([
  ["wipe <worker>", () => ["wipe", "gone", "--yes"], "a sent text"],
  ["wipe", () => ["wipe", "--yes"], "a sent text"],
  ["a purge", (id: string) => ["memory", "forget", "--purge", id], "a leaked text"],
])("%s leaves one fresh copy, and nothing that a copy or a restore had kept", async (_, command, deleted) => {
  const fleet = await startFleet({ workers: [{ id: "gone", autostart: false }] });
  await fleet.ok("down", "gone");
  await send(fleet, "gone", "a sent text");
  await fleet.client.call("memory.add", { text: "a kept text" });
  const { id } = await fleet.client.call("memory.add", { text: "a leaked text" });
  await fleet.ok("restore", (await fleet.json("backup")).file, "--yes");
  const folder = stateOf(fleet, "copies");
  const holding = (text: string) => readdirSync(folder).map((name) => readFileSync(join(folder, name)).includes(text));
  expect(readdirSync(folder)).toContainEqual(expect.stringContaining("replaced"));
  expect(holding(deleted)).toContain(true);

  await fleet.ok(...command(id));

  expect([holding("a kept text"), holding(deleted)]).toEqual([[true], [false]]);
});

test("with the database missing, wipe does not take the last copy of the memories unasked", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", autostart: false }] });
  await fleet.client.call("memory.add", { text: "a kept text" });
  await fleet.ok("down");
  rmSync(stateOf(fleet, "state.db"));

  expect(await fleet.run(["wipe", "--yes"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/missing.*restore/),
  });
  expect(listCopies(stateOf(fleet))).toHaveLength(1);
  await fleet.ok("wipe", "--memories", "--yes");
  await fleet.ok("up");
});
