import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test } from "vitest";
import { Disk } from "../rig/disk.ts";
import { type Fleet, poll, prepareFleet, startFleet } from "../rig/index.ts";
import { temporaryPath } from "../store/folder.ts";
import { bareRemote } from "./remote.ts";

const noLanes = { workers: [{ id: "lane", autostart: false }] };
const syncing = (remote: string) => startFleet({ ...noLanes, knowledge: { remote } });
const texts = async (fleet: Fleet) => (await fleet.client.call("memory.search", {})).map(({ text }) => text).sort();

test("a lane remembers, revises, recalls and deletes, in the memory that the commands use", async () => {
  const fleet = await startFleet({ workers: ["lane"] });
  fleet.server.script = ({ last }) => (last.role === "tool" ? last.text : { tools: [JSON.parse(last.text)] });
  const call = (name: string, args: object) => fleet.ok("send", "lane", "--wait", JSON.stringify({ name, args }));

  expect(await call("remember", { text: "The port is 5432.", tags: ["DB", "db"] })).toMatch(/^Saved/);
  const [{ id }] = await fleet.json("memory", "search", "port?");
  await call("remember", { id, text: "The port is 6543." });
  expect(await fleet.json("memory", "list")).toEqual([
    { id, text: "The port is 6543.", tags: ["db"], author: "lane", at: expect.stringMatching(/Z$/) },
  ]);
  const added = await fleet.spawn(["memory", "add", "--tag", "ops", "-"], { input: "数据库密码 rotates\n" }).ok();
  expect(await call("recall", { query: "密码", limit: 100 })).toMatch(
    new RegExp(`^\\[id ${added.trim()}] human.*ops\n数`),
  );
  expect(await call("remember", { text: "x".repeat(8001) })).toContain("at most 8000 characters");
  expect(await call("remember", { id, text: "" })).toMatch(/^Deleted/);

  for (const args of [["forget", added.trim(), id], ["add", " "], ["list", "-n", "0"], ["sync"]]) {
    expect((await fleet.run(["memory", ...args])).code).toBe(2);
  }
  expect(await fleet.ok("memory", "list", "--tag", "ops")).toContain("rotates");
  await fleet.ok("memory", "forget", added.trim());
  expect(await texts(fleet)).toEqual([]);

  // What the lane deleted is found, and comes back.
  expect(await fleet.json("memory", "list", "--deleted", "--tag", "DB")).toMatchObject([{ id }]);
  expect(await fleet.json("memory", "history", id)).toMatchObject([
    { version: 2, text: "The port is 6543.", state: "deleted", endedBy: "lane" },
    { version: 1, text: "The port is 5432.", state: "replaced" },
  ]);
  expect(await fleet.json("memory", "restore", id)).toMatchObject({ text: "The port is 6543.", tags: ["db"] });
  await fleet.ok("memory", "restore", id, "--to", "1");
  expect(await call("recall", { query: "port" })).toContain("5432");
  expect(await fleet.ok("memory", "history", id)).toMatch(/^version 4 .*human.*\(current\)\n {2}The port is 5432/);
  expect(await fleet.json("memory", "list", "--deleted")).toMatchObject([{ id: added.trim() }]);
  expect(await fleet.run(["memory", "restore", id, "--to", "9"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("It has 3, 2, 1."),
  });

  expect(await call("remember", { text: "x", tags: [..."abcdefghijklmn"] })).toContain("at most 12 tags");
  expect(await call("remember", { text: "x", tags: ["t".repeat(49)] })).toContain("at most 48 characters");
  expect(await texts(fleet)).toEqual(["The port is 5432."]);

  const secret = "zq7hunter2xj";
  const leaked = await fleet.client.call("memory.add", { text: `The password is ${secret}.` });
  await fleet.client.call("memory.add", { id: leaked.id, text: "The password is in the vault." });
  const state = join(fleet.root, ".pi", "clawas");
  const holders = () =>
    readdirSync(state).filter(
      (name) => name.startsWith("state.db") && readFileSync(join(state, name)).includes(secret),
    );
  expect(holders()).not.toEqual([]);
  await fleet.ok("memory", "forget", "--purge", leaked.id, added.trim());
  expect(holders()).toEqual([]);
  expect((await fleet.run(["memory", "history", leaked.id])).code).toBe(2);
  expect(await fleet.json("memory", "list", "--deleted")).toEqual([]);
});

test("pi-clawa's database is imported once, its write-ahead log included, and is left as it was", async () => {
  const fleet = await prepareFleet(noLanes);
  const source = temporaryPath("source");
  const db = new DatabaseSync(source);
  const tags = [..."abcdefghijklm", "t".repeat(60)];
  db.exec(`PRAGMA journal_mode = WAL;
    CREATE TABLE memories (id INTEGER PRIMARY KEY, ts INTEGER, text TEXT, tags TEXT);
    INSERT INTO memories VALUES (1, 2000, 'Likes tea', '${JSON.stringify(tags)}'), (2, 1000, 'Older', 'broken'), (3, 1, NULL, NULL)`);
  const folder = join(fleet.root, ".pi");
  for (const suffix of ["", "-wal"]) copyFileSync(source + suffix, join(folder, `clawa-memory.sqlite${suffix}`));
  db.close();
  const snapshot = () =>
    readdirSync(folder).flatMap((name) =>
      name.includes("memory") ? [name, readFileSync(join(folder, name), "hex")] : [],
    );
  const before = snapshot();

  await fleet.ok("up");
  const [tea, older] = await fleet.json("memory", "list");
  expect(tea).toMatchObject({ text: "Likes tea", tags, at: "1970-01-01T00:00:02.000Z" });
  expect(older.tags).toEqual(["broken"]);
  await fleet.ok("memory", "forget", older.id);
  await fleet.ok("down");
  await fleet.ok("up");
  expect(await texts(fleet)).toEqual(["Likes tea"]);
  expect(snapshot()).toEqual(before);
});

test("two projects with one bare remote converge after concurrent edits, and wipe --memories removes the clone", async () => {
  const remote = bareRemote();
  const [a, b] = await Promise.all([syncing(remote.path), syncing(remote.path)]);
  const syncBoth = () => Promise.all([a, b].map((fleet) => fleet.ok("memory", "sync")));
  const { id } = await a.json("memory", "add", "shared");
  await a.event(({ detail }) => detail === "synced: 0 received, 1 sent");
  await b.ok("memory", "sync");
  await Promise.all([a.ok("memory", "add", "--id", id, "from A"), b.ok("memory", "add", "--id", id, "from B")]);
  await Promise.all([a.ok("memory", "add", "only A"), b.ok("memory", "add", "only B")]);
  await syncBoth();
  await syncBoth();
  expect(await texts(a)).toEqual([expect.stringMatching(/from [AB].*from [AB]/s), "only A", "only B"]);
  expect(await texts(b)).toEqual(await texts(a));

  // A deletion that has not been sent yet outlasts a wipe, and nothing else is taken for one.
  const [{ id: onlyA }] = await a
    .json("memory", "search", "only A")
    .then((found) => found.filter(({ text }) => text === "only A"));
  await a.ok("memory", "forget", onlyA);
  await a.ok("wipe", "--yes");
  await a.ok("up");
  await a.ok("memory", "sync");
  expect(await texts(a)).toEqual([expect.stringContaining("from A"), "only B"]);

  await a.ok("wipe", "--memories", "--yes");
  expect(existsSync(join(a.root, ".pi", "clawas"))).toBe(false);
  expect(remote.files()).toHaveLength(2);
});

test("a remote that hangs delays nothing, a kill -9 then loses nothing, and down leaves no git", async () => {
  const remote = bareRemote();
  const stuck = join(remote.path, "stuck");
  remote.hook("pre-receive", "touch stuck; exec sleep 100");
  const fleet = await syncing(remote.path);
  const untilStuck = () =>
    poll(
      () => "a push",
      () => existsSync(stuck),
    ).then(() => rmSync(stuck));
  await fleet.ok("memory", "add", "before");
  await untilStuck();
  await fleet.ok("memory", "add", "during");
  process.kill((await fleet.status()).supervisor.pid, "SIGKILL");
  await untilStuck();
  await fleet.ok("down");
  expect(fleet.processes()).toEqual([]);

  remote.hook("pre-receive", "exit 0");
  await fleet.ok("up");
  await fleet.ok("memory", "sync");
  expect(await texts(fleet)).toEqual(["before", "during"]);
  expect(remote.files()).toHaveLength(2);
});

test("a remote that is not there fails the command, and is one event", async () => {
  const fleet = await syncing("../missing.git");
  for (const _ of [1, 2]) {
    expect(await fleet.run(["memory", "sync"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("missing.git"),
    });
  }
  expect((await fleet.events()).filter(({ type }) => type === "memory")).toHaveLength(1);
});

test("clean removes the clone, and leaves the remote as it is", async () => {
  const remote = bareRemote();
  const fleet = await syncing(remote.path);
  await fleet.ok("memory", "add", "kept");
  await fleet.ok("memory", "sync");
  const clone = join(fleet.root, ".pi", "clawas", "memory.git");
  expect(existsSync(clone)).toBe(true);
  await fleet.ok("clean", "--full", "--yes");
  expect(existsSync(clone)).toBe(false);
  expect(remote.files()).toHaveLength(1);
});

test("a remote that a confined agent can write to is refused, so its hooks never run", async () => {
  const remote = bareRemote();
  remote.hook("pre-receive", "touch ran");
  const fleet = await syncing("lane/kb.git");
  const inside = join(fleet.root, "lane", "kb.git");
  cpSync(remote.path, inside, { recursive: true });
  await fleet.ok("memory", "add", "anything");
  const refusal = { code: 1, stderr: expect.stringContaining("outside the sandbox") };
  expect(await fleet.run(["memory", "sync"])).toMatchObject(refusal);
  expect(existsSync(join(inside, "ran"))).toBe(false);

  symlinkSync(remote.path, join(fleet.root, "lane", "link"));
  for (const other of [`file://${inside}`, "lane/link"]) {
    fleet.writeManifest({ ...noLanes, knowledge: { remote: other } });
    await fleet.ok("up");
    expect(await fleet.run(["memory", "sync"])).toMatchObject(refusal);
  }
  expect(remote.files).toThrow();
});

test("a pi-clawa database that is a FIFO, or gives rows without end, does not stop the start", async () => {
  const fleet = await prepareFleet(noLanes);
  const database = join(fleet.root, ".pi", "clawa-memory.sqlite");
  execFileSync("mkfifo", [database]);
  await fleet.ok("up");
  await fleet.event(({ detail }) => detail.includes("not a regular file"));
  await fleet.ok("down");
  rmSync(database);
  const db = new DatabaseSync(database);
  db.exec(`CREATE VIEW memories AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n)
    SELECT id, 1 AS ts, 'x' AS text, '[]' AS tags FROM n`);
  db.close();
  await fleet.ok("up");
  await fleet.event(({ detail }) => detail.includes("no table of memories"));
});

test("memory list prints more than one frame of the socket holds", async () => {
  const fleet = await prepareFleet(noLanes);
  const db = new DatabaseSync(join(fleet.root, ".pi", "clawa-memory.sqlite"));
  db.exec(`CREATE TABLE memories AS WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n LIMIT 1200)
    SELECT id, id AS ts, printf('%.7900c', 'x') AS text, '[]' AS tags FROM n`);
  db.close();
  await fleet.ok("up");
  expect((await fleet.json("memory", "list")).length).toBe(1200);
});

test.runIf(process.platform === "linux")(
  "a sync on a full disk names the cause, and the next misses nothing",
  async () => {
    const remote = bareRemote();
    const fleet = await prepareFleet({ ...noLanes, knowledge: { remote: remote.path } });
    const disk = await Disk.mount(fleet);
    onTestFinished(() => disk.close());
    await disk.spawn("up").ok();
    await fleet.ok("memory", "add", "ours");
    await fleet.ok("memory", "sync");
    disk.fill();
    remote.edit({ "memories/theirs.md": "theirs" });
    expect(await fleet.run(["memory", "sync"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/No space left on device|disk is full/),
    });
    disk.free();
    await fleet.ok("memory", "sync");
    expect(await texts(fleet)).toEqual(["ours", "theirs"]);
    expect(remote.files()).toHaveLength(2);
  },
);
