import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { listCopies } from "../../src/maintenance/copies.ts";
import { told } from "../engines/claude-helpers.ts";
import { claude, codex, on, pi } from "../engines/conformance-recipes.ts";
import { ask, lastRequest, NEVER, replyTo, send, supervisorPid } from "../recovery/helpers.ts";
import { Disk } from "../rig/disk.ts";
import { echo, poll, prepareFleet, startFleet } from "../rig/index.ts";
import { allMessages, stateOf } from "./helpers.ts";

const KEY = "sk-a-key-that-no-backup-may-hold";
const tokensToday = async (fleet) => (await fleet.worker("coder")).tokensToday;

test.each(Object.entries({ pi, claude, codex }))(
  "%s: a backup from the middle of a turn restores the conversation, holds open work, and can be undone",
  async (_, recipe) => {
    const fleet = await startFleet(on(recipe, { workers: ["coder"] }, KEY));
    const file = join(fleet.home, "fleet.tar.gz");
    await ask(fleet, "coder", "alpha");
    fleet.server.script = () => NEVER;
    const running = await send(fleet, "coder", "bravo");
    const queued = await send(fleet, "coder", "charlie");
    await fleet.server.request((request) => told(request).includes("bravo"));
    await fleet.ok("backup", file);
    fleet.server.script = echo;
    for (const id of [queued, running]) await fleet.ok("cancel", id);
    await ask(fleet, "coder", "delta");
    const [spent, requests] = [await tokensToday(fleet), fleet.server.requests.length];

    const restored = await fleet.json("restore", file, "--yes");

    expect(restored).toMatchObject({ held: 2, keptSpending: true, up: true });
    expect(await fleet.until("coder", "idle")).toMatchObject({ held: 2, needsPerson: true, tokensToday: spent });
    expect(await fleet.ok("status")).toMatch(/2 messages held: the state was restored.*resume coder/);
    expect(await fleet.ok("queue")).toMatch(/held +bravo .*restored.*\n.*held +charlie .*restored/);
    expect(fleet.server.requests).toHaveLength(requests);
    await ask(fleet, "coder", "echo");
    expect(told(lastRequest(fleet))).toMatch(/alpha.*echo/s);
    expect(told(lastRequest(fleet))).not.toMatch(/charlie|delta/);

    expect(await fleet.ok("resume")).toBe("Released 2 held messages.\n");
    expect(await replyTo(fleet, running)).toContain("bravo");
    expect(await replyTo(fleet, queued)).toContain("charlie");

    await fleet.ok("restore", restored.replaced, "--yes");
    expect(await allMessages(fleet)).toEqual(["alpha: done", "bravo: cancelled", "charlie: cancelled", "delta: done"]);
    await ask(fleet, "coder", "foxtrot");
    expect(told(lastRequest(fleet))).toMatch(/alpha.*delta.*foxtrot/s);

    expect(statSync(file).mode & 0o777).toBe(0o600);
    for (const saved of [file, restored.replaced])
      expect(gunzipSync(readFileSync(saved)).includes(KEY.slice(-16))).toBe(false);
  },
);

test("a backup of a fleet that is down moves all of it to a new project, but no login", async () => {
  const old = await startFleet({ workers: ["coder"] });
  await old.ok("send", "coder", "--wait", "--file", old.write("ünï code.txt", "attached"), "alpha");
  await old.ok("memory", "add", "Tides follow the moon");
  await old.ok("schedule", "add", "coder", "--every", "1d", "daily");
  await old.ok("down");
  for (const name of ["auth.json", "private/home/.netrc", "sessions/agent/claude/.credentials.json"]) {
    old.write(stateOf(old, "lanes/coder", name), KEY);
  }

  const file = (await old.ok("backup")).trim();

  expect(dirname(file)).toBe(join(old.root, ".pi", "backups"));
  expect(execFileSync("tar", ["-tzf", file], { encoding: "utf8" }).trim().split("\n")).toEqual([
    "state.db",
    expect.stringMatching(/^lanes\/coder\/sessions\/.*\.jsonl$/),
    expect.stringMatching(/^lanes\/coder\/attachments\/.*code\.txt$/),
  ]);
  const fleet = await prepareFleet({ workers: ["coder"] });
  expect(await fleet.json("restore", file, "--yes")).toMatchObject({ held: 0, replaced: null, up: false });
  await fleet.ok("up");
  await ask(fleet, "coder", "bravo");
  expect(told(lastRequest(fleet))).toMatch(/alpha.*bravo/s);
  expect(await fleet.json("memory", "search", "moon")).toHaveLength(1);
  expect(await fleet.json("schedule", "list")).toMatchObject([{ prompt: "daily" }]);
  const [attachment] = readdirSync(stateOf(fleet, "lanes/coder/attachments"));
  expect(readFileSync(stateOf(fleet, "lanes/coder/attachments", `${attachment}`, "ünï code.txt"), "utf8")).toBe(
    "attached",
  );
});

test("what is not a whole backup of ours is refused by name, and the fleet is not touched", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", autostart: false }] });
  const supervisor = await supervisorPid(fleet);
  const good = readFileSync((await fleet.json("backup", "good.tar.gz")).file);
  const at = (name: string) => join(fleet.root, name);
  fleet.write("notes.txt", "my notes");
  execFileSync("tar", ["-czf", "foreign.tar.gz", "notes.txt"], { cwd: fleet.root });
  execFileSync("gzip", ["-k", "notes.txt"], { cwd: fleet.root });
  writeFileSync(at("cut.tar.gz"), good.subarray(0, -4));
  writeFileSync(at("flipped.tar.gz"), good.with(good.length >> 1, ~(good[good.length >> 1] ?? 0)));
  execFileSync("tar", ["-xzf", "good.tar.gz"], { cwd: fleet.root });
  for (const [name, sql] of Object.entries({
    "state.db": "PRAGMA user_version = 999",
    "foreign.db": "CREATE TABLE t (x)",
  })) {
    const db = new DatabaseSync(at(name));
    db.exec(sql);
    db.close();
  }
  execFileSync("tar", ["-czf", "newer.tar.gz", "state.db"], { cwd: fleet.root });

  for (const [name, why] of Object.entries({
    absent: "does not exist",
    "notes.txt": "is neither a backup",
    "notes.txt.gz": "is not a backup",
    "foreign.tar.gz": "it holds notes.txt",
    "foreign.db": "another program's database",
    "cut.tar.gz": "is damaged",
    "flipped.tar.gz": "is damaged",
    "newer.tar.gz": "newer orchestrator",
  })) {
    const { code, stderr } = await fleet.run(["restore", name, "--yes"]);
    expect({ code, stderr }).toEqual({
      code: 2,
      stderr: expect.stringMatching(`^${at(name)} .*${why}.*Nothing was changed`),
    });
  }
  expect(await fleet.run(["restore", "good.tar.gz"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--yes"),
  });
  expect(await fleet.run(["restore", "--yes"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no automatic copy"),
  });
  expect(await supervisorPid(fleet)).toBe(supervisor);
  expect(readdirSync(stateOf(fleet, "copies"))).toEqual([]);

  expect(await fleet.run(["backup", "notes.txt"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not a backup"),
  });
  expect(await fleet.run(["backup", "absent/file"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not exist"),
  });
  expect(readFileSync(at("notes.txt"), "utf8")).toBe("my notes");
  await fleet.ok("backup", "good.tar.gz");
  expect(readdirSync(fleet.root).filter((name) => name.includes("draft"))).toEqual([]);
});

test("a fleet comes back with its own keys and flags, and a lane that was stopped stays so", async () => {
  const fleet = await prepareFleet({
    workers: ["coder", "other"],
    providers: { local: { apiKey: "$" + "{MODEL_KEY}" } },
  });
  await fleet.spawn(["up", "coder", "--temperature", "0.5"], { env: { MODEL_KEY: KEY } }).ok();
  await fleet.spawn(["restart", "coder"], { env: { PICOCLAW_AGENTS_DEFAULTS_MAX_TOKENS: "123" } }).ok();
  const { flags } = await fleet.worker("coder");
  const shown = () => Promise.all(["coder", "other"].map((id) => fleet.ok("config", "show", id)));
  const before = await shown();
  expect(before).toEqual([expect.stringMatching(/maxTokens\b.* 123/), expect.not.stringMatching(/maxTokens\b.* 123/)]);

  await fleet.ok("restore", (await fleet.json("backup")).file, "--yes");

  expect((await fleet.status()).workers).toMatchObject([{ state: "idle", flags }, { state: "stopped" }]);
  await ask(fleet, "coder", "alpha");
  expect(lastRequest(fleet).key).toBe(KEY);
  expect(await shown()).toEqual(before);
});

test("work that was done after the copy is not done again: a message, a pool's, and a schedule that came due", async () => {
  const fleet = await startFleet({ workers: ["coder", { id: "pool", replicas: 2, autostart: false }] });
  await fleet.ok("down", "coder", "pool");
  const id = await send(fleet, "coder", "alpha");
  await send(fleet, "pool", "bravo");
  // It can't run before the copy is made, since its lane is stopped.
  const at = new Date(Date.now() + 3000).toISOString();
  await fleet.client.call("addSchedule", { worker: "coder", at, prompt: "charlie" });
  await fleet.ok("down");
  const copy = fleet.write("copy.db", "");
  writeFileSync(copy, readFileSync(listCopies(stateOf(fleet))[0]?.path ?? ""));
  await fleet.ok("up");
  const states = async () => (await fleet.json("queue", "--all")).map(({ state }) => state).join();
  await poll(
    () => "three replies",
    async () => (await states()) === "done,done,done",
  );
  await fleet.ok("down");
  rmSync(stateOf(fleet, "state.db"));

  expect(await fleet.json("restore", copy, "--yes")).toMatchObject({ held: 2, keptSpending: false });
  await fleet.ok("up");

  await fleet.until("coder", ({ held }) => held === 2);
  expect(await states()).toBe("held,held,held");
  expect(await fleet.ok("status")).toMatch(/pool-1 .*restored/);
  // From the newest automatic copy, since the database was gone.
  expect(await tokensToday(fleet)).toBeGreaterThan(0);
  const [, ...others] = await fleet.json("queue");
  for (const other of others) await fleet.ok("cancel", other.id);
  await fleet.ok("resume", "coder");
  expect(await replyTo(fleet, id)).toBe("re: alpha");
  expect(fleet.server.requests).toHaveLength(3);
});

test("a backup still restores after gunzip, or after tar has unpacked it and packed it again", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  await ask(fleet, "coder", "alpha");
  await fleet.ok("down");
  await fleet.ok("backup", "made.tgz");
  const conversations = fleet.transcripts("coder");
  const script = `gunzip < made.tgz > plain.tar; mkdir fleet; tar -xf plain.tar -C fleet
    for name in ._fleet fleet/._state.db fleet/lanes/.DS_Store; do echo Finder > $name; done
    tar -czf dotted.tgz -C fleet .; tar -czf nested.tgz ._fleet fleet
    cp -R fleet other; tar -czf two.tgz fleet other`;
  await fleet.exec("sh", ["-ec", script]).ok();

  for (const name of ["plain.tar", "dotted.tgz", "nested.tgz"]) {
    rmSync(stateOf(fleet, "lanes"), { recursive: true });
    await fleet.ok("restore", name, "--yes");
    expect(fleet.transcripts("coder")).toEqual(conversations);
  }

  // It ends where the database does, and has no checksum that would tell.
  const plain = readFileSync(join(fleet.root, "plain.tar"));
  writeFileSync(
    join(fleet.root, "cut.tar"),
    plain.subarray(0, 512 + statSync(join(fleet.root, "fleet/state.db")).size),
  );
  for (const [name, why] of Object.entries({ "cut.tar": "its end is cut off", "two.tgz": "it holds other/" })) {
    expect(await fleet.run(["restore", name, "--yes"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(why),
    });
  }
});

test("the main agent's timed work is held too, whether it waited in the mailbox or came due later", async () => {
  const fleet = await startFleet({ workers: [] });
  fleet.server.script = ({ last }) => {
    const args = { action: "add", prompt: `Pay in ${last.text}`, in: last.text };
    return last.role === "user" ? { tools: [{ name: "schedule", args }] } : "Will do.";
  };
  const waiting = async () => (await fleet.status()).notices.join().match(/Pay in \w+/g) ?? [];
  await fleet.ok("chat", "-m", "1s");
  await fleet.untilStatus(({ notices }) => notices.join().includes("Pay in 1s"));
  await fleet.ok("chat", "-m", "1h");
  await fleet.ok("down");
  // An hour goes by.
  const copy = new DatabaseSync(listCopies(stateOf(fleet))[0]?.path ?? "");
  copy.exec(`UPDATE schedule_clocks SET due = ${Date.now()} WHERE due`);
  copy.close();

  expect(await fleet.json("restore", "--yes")).toMatchObject({ held: 1 });
  await fleet.ok("up");

  await fleet.event(({ type, worker }) => type === "held" && worker === "main");
  expect(await waiting()).toEqual([]);
  expect(await fleet.ok("status")).toMatch(/main agent is held: the state was restored.*resume main/);
  const [first] = await fleet.json("queue");
  await fleet.ok("cancel", first.id);
  expect(await fleet.ok("resume")).toBe("Released 1 held message.\n");
  expect(await waiting()).toEqual(["Pay in 1h"]);
  await fleet.ok("retry", first.id);
  expect([await waiting(), await fleet.json("queue")]).toEqual([["Pay in 1h", "Pay in 1s"], []]);
});

test.runIf(process.platform === "linux")(
  "a restore that runs out of room names the folder, and the fleet goes on",
  async () => {
    const fleet = await prepareFleet({ workers: ["coder"] });
    const disk = await Disk.mount(fleet);
    onTestFinished(() => disk.close());
    const file = join(fleet.home, "fleet.tar.gz");
    await disk.spawn("up").ok();
    await disk.spawn("backup", file).ok();
    await ask(fleet, "coder", "alpha");
    // There is room for the backup, and none for keeping this aside.
    writeFileSync(join(disk.folder, "lanes/coder/attachments/large"), randomBytes(8e6));
    disk.fill();
    const full = `Can't write to ${stateOf(fleet, "copies")}: the disk is full`;
    expect((await disk.spawn("restore", file, "--yes").result).stderr).toContain(full);
    const filler = join(disk.folder, "filler");
    truncateSync(filler, statSync(filler).size - 5e6);

    const { code, stderr } = await disk.spawn("restore", file, "--yes").result;

    expect([code, stderr]).toEqual([1, expect.stringMatching(`Not restored. ${full}.*is up again`)]);
    await ask(fleet, "coder", "bravo");
    expect(told(lastRequest(fleet))).toMatch(/alpha.*bravo/s);
  },
);
