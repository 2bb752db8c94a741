// State as an earlier commit really wrote it. This needs the repository's history.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listCopies } from "../../src/maintenance/copies.ts";
import { allMessages, stateOf } from "../backup/helpers.ts";
import { echo, prepareFleet } from "../rig/index.ts";
import { checkout, userNode } from "../rig/paths.ts";
import { ask, delivered, lastRequest, NEVER, prompts, replyTo } from "./helpers.ts";

/** The last commit with schema 2. */
const COMMIT = "388d50b";

const released = mkdtempSync(join(tmpdir(), "released-"));

beforeAll(() => {
  const archive = join(released, "source.tar");
  execFileSync("git", ["archive", "--output", archive, COMMIT, "src", "scripts", "package.json", "tsconfig.json"], {
    cwd: checkout,
  });
  execFileSync("tar", ["-xf", archive], { cwd: released });
  symlinkSync(join(checkout, "node_modules"), join(released, "node_modules"));
  execFileSync(process.execPath, [join(released, "scripts/build.mjs")]);
});

afterAll(() => rmSync(released, { recursive: true, force: true }));

function rowsIn(path: string) {
  const db = new DatabaseSync(path, { readOnly: true });
  const tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name").all();
  const rows = Object.fromEntries(tables.map(({ name }) => [name, db.prepare(`SELECT * FROM ${name}`).all()]));
  const version = db.prepare("PRAGMA user_version").get()?.user_version;
  db.close();
  return { version, rows };
}

test(`state that ${COMMIT} wrote opens whole, and is copied before it is migrated`, async () => {
  const fleet = await prepareFleet({ workers: [{ id: "coder", reportMode: "auto" }] });
  const old = async (...args: string[]) =>
    JSON.parse(await fleet.exec(userNode, [join(released, "dist/cli.cjs"), ...args, "--json"]).ok());
  await old("up");
  await old("send", "coder", "alpha", "--wait");
  await old("memory", "add", "Tides follow the moon", "--tag", "sea");
  await old("schedule", "add", "coder", "--cron", "0 9 29 2 *", "leap day");
  fleet.server.script = () => NEVER;
  const [running, queued, cancelled] = [
    await old("send", "coder", "bravo"),
    await old("send", "coder", "charlie"),
    await old("send", "coder", "delta"),
  ];
  await old("cancel", cancelled.id);
  await fleet.server.request("bravo");
  const views = [["memory", "search", "moon"], ["schedule", "list"], ["usage"], ["reports"]];
  const seen = await Promise.all(views.map((view) => old(...view)));
  const [messages, events] = [await old("queue", "--all"), await old("logs")];
  await old("down");
  const written = rowsIn(stateOf(fleet, "state.db"));
  expect(seen.map(({ length }) => length)).toEqual([1, 1, 1, 1]);
  expect(written.version).toBe(2);

  await fleet.ok("up");

  expect(await Promise.all(views.map((view) => fleet.json(...view)))).toMatchObject(seen);
  expect(await fleet.json("queue", "--all")).toMatchObject(messages.map(({ waitingOn: _, ...message }) => message));
  expect((await fleet.json("logs")).slice(0, events.length)).toEqual(events);
  const copies = listCopies(stateOf(fleet));
  expect(copies).toMatchObject([{ beforeUpgrade: true }]);
  expect(rowsIn(copies[0]?.path ?? "")).toEqual(written);

  fleet.server.script = echo;
  await fleet.ok("restart", "coder");
  await replyTo(fleet, running.id);
  expect(await replyTo(fleet, queued.id)).toBe("re: charlie");
  await ask(fleet, "coder", "echo");
  expect(prompts(lastRequest(fleet))).toEqual(expect.arrayContaining(["alpha", "bravo", "charlie", "echo"]));
  expect(delivered(fleet, "coder")).toEqual([["alpha", "bravo", "charlie", "echo"]]);

  await fleet.ok("restore", copies[0]?.path ?? "", "--yes");
  expect(await allMessages(fleet)).toEqual(["alpha: done", "bravo: held", "charlie: held", "delta: cancelled"]);
});
