import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { echo, gate, prepareFleet, startFleet } from "../rig/index.ts";
import { checkout, userNode } from "../rig/paths.ts";
import {
  alive,
  ask,
  delivered,
  lastRequest,
  pids,
  replyTo,
  send,
  startTurn,
  supervisorPid,
  untilReplaced,
} from "./helpers.ts";

let older = "";

// The same sources, built as an earlier release with an earlier protocol.
beforeAll(() => {
  older = mkdtempSync(join(tmpdir(), "older-release-"));
  for (const name of ["src", "scripts", "package.json"])
    cpSync(join(checkout, name), join(older, name), { recursive: true });
  symlinkSync(join(checkout, "node_modules"), join(older, "node_modules"));
  const edit = (name, from, to) =>
    writeFileSync(join(older, name), readFileSync(join(older, name), "utf8").replace(from, to));
  edit("src/protocol/version.ts", /PROTOCOL_VERSION = \d+/, "PROTOCOL_VERSION = 0");
  edit("package.json", /"version": ".*"/, '"version": "0.0.0-older"');
  execFileSync(process.execPath, [join(older, "scripts/build.mjs")]);
});

afterAll(() => rmSync(older, { recursive: true, force: true }));

const runOlder = (fleet, ...args) => fleet.exec(userNode, [join(older, "dist/cli.cjs"), ...args]).ok();

test("restart --supervisor touches no lane, and keeps the environment that the fleet was started with", async () => {
  const fleet = await prepareFleet({ workers: ["coder"], providers: { local: { apiKey: "$" + "{MODEL_KEY}" } } });
  await fleet.spawn(["up"], { env: { MODEL_KEY: "the-key" } }).ok();
  const [before, supervisor] = [await pids(fleet), await supervisorPid(fleet)];
  const { id, finish } = await startTurn(fleet, "coder");
  await send(fleet, "coder", "next");

  await fleet.ok("restart", "--supervisor");
  finish();

  expect(alive(supervisor)).toBe(false);
  expect(await replyTo(fleet, id)).toBe("finished");
  expect(await ask(fleet, "coder", "last")).toBe("re: last");
  expect(lastRequest(fleet).key).toBe("the-key");
  expect(await pids(fleet)).toEqual(before);
});

test("a waiting send rides out restart --supervisor", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const held = gate();
  fleet.server.script = () => held.hold("finished");
  const waiting = fleet.spawn(["send", "coder", "task", "--wait"]);
  await fleet.server.request("task");

  await fleet.ok("restart", "--supervisor");
  held.open();

  expect(await waiting.result).toMatchObject({ code: 0, stdout: "finished\n" });
});

test("against an older supervisor status and down work, and other commands say how to upgrade", async () => {
  const fleet = await prepareFleet({ workers: ["coder"] });
  await runOlder(fleet, "up");

  expect(await fleet.run(["status"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("coder"),
    stderr: expect.stringMatching(/0\.0\.0-older.*restart --supervisor/),
  });
  expect(await fleet.run(["send", "coder", "hello"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("restart --supervisor"),
  });
  await fleet.ok("down");
  expect(fleet.processes()).toEqual([]);
});

test("after an upgrade an older lane is restarted once it is idle, and loses neither its turn nor its queue", async () => {
  const fleet = await prepareFleet({ workers: ["coder", "idler"] });
  await runOlder(fleet, "up");
  const before = await pids(fleet);
  const held = gate();
  fleet.server.script = (request) => (request.last.text === "task" ? held.hold("finished") : echo(request));
  const { id } = JSON.parse(await runOlder(fleet, "send", "coder", "task", "--json"));
  await runOlder(fleet, "send", "coder", "next");
  await fleet.server.request("task");

  await fleet.ok("restart", "--supervisor");
  await untilReplaced(fleet, "idler", before.idler);
  expect(await fleet.until("coder", "working")).toMatchObject({
    pid: before.coder,
    reason: expect.stringContaining("restarts after this turn"),
  });
  held.open();

  expect(await replyTo(fleet, id)).toBe("finished");
  await ask(fleet, "coder", "last");
  expect(alive(before.coder)).toBe(false);
  expect(fleet.server.requests.map(({ last }) => last.text)).toEqual(["task", "next", "last"]);
  expect(delivered(fleet, "coder")).toEqual([["task", "next", "last"]]);
  expect((await fleet.run(["status"])).stderr).not.toContain("restart --supervisor");
});
