import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { echo, poll, prepareFleet, startFleet } from "../rig/index.ts";
import {
  alive,
  ask,
  bash,
  delivered,
  kill,
  killLane,
  lastRequest,
  NEVER,
  nthRequest,
  pids,
  prompts,
  replyTo,
  scriptReplies,
  send,
  supervisorPid,
  untilReplaced,
  writeExtension,
} from "./helpers.ts";

/** Children that are hard to reach: one deaf to signals, an orphan in a session of its own, one with no environment. */
const SPAWN_STUBBORN = `
const { spawn } = require("node:child_process");
const start = (script, options) => spawn("/bin/sh", ["-c", script], { stdio: "ignore", ...options }).pid;
const pids = [
  start("trap '' HUP TERM; exec sleep 300"),
  start("exec sleep 300", { detached: true }),
  start("exec /bin/sleep 300", { env: {} }),
];
require("node:fs").writeFileSync("children", pids.join(" "));
process.exit();`;

/** With no sandbox to end them all at once, the supervisor has to find each. */
const UNCONFINED = { id: "coder", restrictToWorkspace: false };

async function startStubbornChildren(fleet) {
  fleet.write("coder/spawn.cjs", SPAWN_STUBBORN);
  scriptReplies(fleet, bash(`"${process.execPath}" spawn.cjs && touch started && sleep 300`));
  const id = await send(fleet, "coder", "build it");
  await poll(
    () => "the children",
    () => existsSync(join(fleet.root, "coder/started")),
  );
  const children = readFileSync(join(fleet.root, "coder/children"), "utf8").split(" ").map(Number);
  expect(children.filter(alive)).toHaveLength(3);
  return { id, children };
}

test("a lane killed in a turn resumes it in the same conversation, and its queue follows in order", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", startupPrompt: "wake up" }] });
  await ask(fleet, "coder", "earlier");
  scriptReplies(fleet, NEVER, "resumed");
  const waiting = fleet.spawn(["send", "coder", "first", "--wait"]);
  await fleet.server.request("first");
  await send(fleet, "coder", "second");
  const third = await send(fleet, "coder", "third");

  await killLane(fleet, "coder");

  expect((await waiting.ok()).trim()).toBe("resumed");
  expect(await replyTo(fleet, third)).toBe("re: third");
  expect(prompts(lastRequest(fleet))).toEqual([
    "wake up",
    "earlier",
    "first",
    expect.stringContaining("interrupted"),
    "second",
    "third",
  ]);
  expect(delivered(fleet, "coder")).toEqual([["wake up", "earlier", "first", "second", "third"]]);
  expect(await fleet.until("coder", "idle")).toMatchObject({ restarts: 1, queued: 0, reason: null });
});

test("a message sent as an idle lane dies is answered by the next process, and a missing transcript is reported", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  await killLane(fleet, "coder");
  expect(await ask(fleet, "coder", "echo hello")).toBe("re: echo hello");
  expect(fleet.server.requests).toHaveLength(1);

  rmSync(join(fleet.root, ".pi/clawas/lanes/coder/sessions"), { recursive: true });
  await killLane(fleet, "coder");
  expect(await ask(fleet, "coder", "again")).toBe("re: again");
  expect(await fleet.ok("logs", "coder")).toContain("is missing");
});

test("a reply that reached the transcript just before the kill is recorded without asking the model again", async () => {
  const fleet = await prepareFleet();
  const extension = writeExtension(fleet, `pi.on("agent_end", () => process.kill(process.pid, "SIGKILL"));`);
  fleet.writeManifest({ workers: [{ id: "coder", extensions: [extension] }] });
  await fleet.ok("up");

  expect(await ask(fleet, "coder", "once")).toBe("re: once");
  expect(fleet.server.requests).toHaveLength(1);
  expect((await fleet.worker("coder")).restarts).toBe(1);
  expect(await fleet.json("reports")).toMatchObject([{ text: "re: once" }]);
});

test("a kill between message_clawa being stored and its result being written sends it once", async () => {
  const fleet = await prepareFleet();
  const extension = writeExtension(fleet, `pi.on("tool_result", () => process.kill(process.pid, "SIGKILL"));`);
  fleet.writeManifest({ workers: [{ id: "lead", extensions: [extension] }, "coder"] });
  await fleet.ok("up");
  scriptReplies(fleet, { tools: [{ name: "message_clawa", args: { claw: "coder", message: "do the part" } }] });

  await fleet.ok("send", "lead", "delegate", "--wait", "--chain");

  expect((await fleet.worker("lead")).restarts).toBe(1);
  expect(delivered(fleet, "coder")).toEqual([[expect.stringContaining("do the part")]]);
  expect(delivered(fleet, "lead")).toEqual([["delegate", expect.stringContaining("Reply from coder")]]);
  const results = fleet.transcripts("lead")[0].filter(({ message }) => message?.role === "toolResult");
  expect(results).toMatchObject([{ message: { isError: false } }]);
});

test("a steer that a killed lane had not reached is delivered once", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  scriptReplies(fleet, NEVER);
  const task = await send(fleet, "coder", "task");
  await fleet.server.request("task");
  const steer = await send(fleet, "coder", "also this", "--steer");
  await fleet.event(({ type, message }) => type === "running" && message === steer);

  await killLane(fleet, "coder");

  expect(await replyTo(fleet, steer)).toBe(await replyTo(fleet, task));
  expect(delivered(fleet, "coder")).toEqual([["task", "also this"]]);
});

test("a killed lane's children end with it, and the model is told that its call was cut off", async () => {
  const fleet = await startFleet({ workers: [UNCONFINED, "other"] });
  const bystander = fleet.exec("sleep", ["300"], { cwd: "coder" });
  const before = await pids(fleet);
  const { id, children } = await startStubbornChildren(fleet);

  await killLane(fleet, "coder");
  await replyTo(fleet, id);

  expect(children.filter(alive)).toEqual([]);
  expect(lastRequest(fleet).messages.filter(({ role }) => role === "tool")).toMatchObject([
    { text: expect.stringContaining("cut off") },
  ]);
  expect(alive(bystander.child.pid)).toBe(true);
  expect((await pids(fleet)).other).toBe(before.other);
});

test("down ends a lane's children, the lane stays stopped, and its turn resumes at the next up", async () => {
  const fleet = await startFleet({ workers: [UNCONFINED] });
  const { id, children } = await startStubbornChildren(fleet);

  await fleet.ok("down", "coder");
  expect(children.filter(alive)).toEqual([]);
  await kill(await supervisorPid(fleet));
  expect(await fleet.worker("coder")).toMatchObject({ state: "stopped", pid: null });

  await fleet.ok("up", "coder");
  await replyTo(fleet, id);
  expect(delivered(fleet, "coder")).toEqual([["build it"]]);
});

test("a crash loop ends in failed with the exit status and the last lines, and keeps its mail", async () => {
  const fleet = await prepareFleet();
  const broken = fleet.write("broken", "");
  const extension = writeExtension(
    fleet,
    `if (fs.existsSync(${JSON.stringify(broken)})) { fs.writeSync(2, "out of widgets\\n"); process.exit(7); }`,
  );
  fleet.writeManifest({ workers: [{ id: "coder", extensions: [extension] }, "other"] });

  const up = await fleet.run(["up"]);
  expect(up.code).toBe(1);
  expect(up.stdout + up.stderr).toContain("out of widgets");
  const failed = await fleet.worker("coder");
  expect(failed).toMatchObject({ state: "failed", pid: null, needsPerson: true });
  expect(failed.reason).toMatch(/\b7\b.*out of widgets/s);
  expect(await ask(fleet, "other", "hello")).toBe("re: hello");

  const id = await send(fleet, "coder", "kept");
  await kill(await supervisorPid(fleet));
  expect(await fleet.worker("coder")).toMatchObject({ state: "failed", restarts: failed.restarts, queued: 1 });

  rmSync(broken);
  await fleet.ok("restart", "coder");
  expect(await replyTo(fleet, id)).toBe("re: kept");
});

test("a lane that dies after each start waits longer each time and fails, across a new supervisor too", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  for (let deaths = 1; deaths <= 5; deaths++) {
    const pid = await killLane(fleet, "coder");
    const killedAt = Date.now();
    expect((await untilReplaced(fleet, "coder", pid)).restarts).toBe(deaths);
    if (deaths === 5) expect(Date.now() - killedAt).toBeGreaterThan(3500);
    if (deaths === 2) await kill(await supervisorPid(fleet));
  }
  await killLane(fleet, "coder");
  expect((await fleet.until("coder", "failed")).reason).toMatch(/crashed 6 times in a row.*signal 9/s);
});

test("a message that kills its lane three times fails, and the next one is answered", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  scriptReplies(fleet, NEVER, NEVER, NEVER);
  const poison = await send(fleet, "coder", "poison");
  const next = await send(fleet, "coder", "harmless");
  for (const n of [1, 2, 3]) {
    await nthRequest(fleet, n);
    await killLane(fleet, "coder");
  }

  expect(await fleet.run(["wait", poison])).toMatchObject({ code: 1, stderr: expect.stringContaining("died 3 times") });
  expect(await replyTo(fleet, next)).toBe("re: harmless");
  expect(prompts(lastRequest(fleet))).toEqual(["harmless"]);
});

test("a turn that makes progress between crashes is not given up", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  fleet.server.script = (request) => {
    if (fleet.server.requests.length > 6) return echo(request);
    return request.last.role === "tool" ? NEVER : bash("true");
  };
  const id = await send(fleet, "coder", "long job");
  for (const n of [2, 4, 6]) {
    await nthRequest(fleet, n);
    await killLane(fleet, "coder");
  }
  expect(await fleet.json("wait", id)).toMatchObject({ state: "done" });
});
