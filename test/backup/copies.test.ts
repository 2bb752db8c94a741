import { readdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { listCopies } from "../../src/backup/copies.ts";
import { makeCopy } from "../../src/backup/database.ts";
import { purgeCopies } from "../../src/backup/purge.ts";
import { forgetWorker, openStore } from "../../src/store/store.ts";
import { localDay } from "../../src/system/calendar.ts";
import { send } from "../recovery/helpers.ts";
import { poll, startFleet } from "../rig/index.ts";
import { checkout } from "../rig/paths.ts";
import { temporaryPath } from "../store/folder.ts";
import { stateOf, zeroPage } from "./helpers.ts";

// Outside a bundle, the backup program is not beside the code that starts it.
vi.mock("../../src/system/build.ts", () => ({ bundlePath: (name: string) => join(checkout, "dist", name) }));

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

test("purging leaves one fresh copy, and no deleted text in any file that a copy or a restore has left", async () => {
  const fleet = await startFleet({ workers: ["gone", "stays"].map((id) => ({ id, autostart: false })) });
  await fleet.ok("down", "gone", "stays");
  await send(fleet, "gone", "a wiped text");
  await send(fleet, "stays", "a kept text");
  await fleet.ok("down");
  await fleet.ok("restore", "--yes");
  const folder = stateOf(fleet, "copies");
  expect(readdirSync(folder)).toContainEqual(expect.stringContaining("replaced"));
  const store = openStore(stateOf(fleet, "state.db"));
  await store.db.commit(() => forgetWorker(store, "gone"));

  await purgeCopies(stateOf(fleet));

  store.db.close();
  const contents = readdirSync(folder).map((name) => readFileSync(join(folder, name)));
  expect(contents.map((bytes) => [bytes.includes("a kept text"), bytes.includes("a wiped text")])).toEqual([
    [true, false],
  ]);
});
