import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Database } from "../../src/store/database.ts";
import { Events } from "../../src/store/events.ts";
import { ErrorLog } from "../../src/supervisor/log.ts";
import { temporaryPath } from "./folder.ts";

const MEGABYTE = 1024 * 1024;

function openEvents(kept) {
  const path = temporaryPath("state.db");
  const db = new Database(path);
  onTestFinished(() => db.close());
  return { path, db, events: new Events(db, () => {}, kept) };
}

test("only the newest events are kept, and a reader who fell behind goes on from the oldest", () => {
  const { events } = openEvents(3);
  for (let n = 1; n <= 10; n++) events.add({ type: "note", detail: `event ${n}` });
  expect(events.page({ after: 2 }).items).toMatchObject([8, 9, 10].map((seq) => ({ seq, detail: `event ${seq}` })));
});

test("a flood of long events leaves the database and its journal small", () => {
  const { path, db, events } = openEvents(100);
  for (let n = 0; n < 20_000; n++) {
    events.add({ type: "note", detail: "x".repeat(100_000) });
    if (n % 200 === 0) db.flush();
  }
  db.flush();
  expect(statSync(path).size).toBeLessThan(2 * MEGABYTE);
  expect(statSync(`${path}-wal`).size).toBeLessThanOrEqual(8 * MEGABYTE);
});

test("an error that repeats is folded into a few lines with its count", async () => {
  const path = temporaryPath("supervisor.log");
  const log = new ErrorLog(path);
  for (let n = 0; n < 1000; n++) await log.write(new Error("again"));
  await log.write(new Error("another"));

  const lines = readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines.map(({ err, times }) => `${err.message} ${times}`)).toEqual([
    "again 1",
    "again 10",
    "again 100",
    "again 1000",
    "another 1",
  ]);
});

test("the error log keeps two files of about a megabyte, with the newest error", async () => {
  const path = temporaryPath("supervisor.log");
  const log = new ErrorLog(path);
  for (let n = 1; n <= 200; n++) await log.write(new Error(`error ${n} ${"x".repeat(10_000)}`));

  expect(readdirSync(dirname(path)).sort()).toEqual(["supervisor.log", "supervisor.log.1"]);
  for (const file of [path, `${path}.1`]) expect(statSync(file).size).toBeLessThan(1.1 * MEGABYTE);
  expect(readFileSync(path, "utf8")).toContain("error 200 ");
});
