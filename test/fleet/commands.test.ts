import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { echo, prepareFleet, startFleet } from "../rig/index.ts";
import { ask, ended, occupy, post, promptsIn, requestFor, sharedFleet } from "./helpers.ts";

const fleet = await sharedFleet({
  workers: ["coder", { id: "spare", autostart: false }, { id: "retired", enabled: false }],
});
beforeAll(async () => void (await fleet.ok("up")));

test("status gives every worker, in JSON and as a table, from anywhere in the project", async () => {
  fleet.server.script = () => ({ text: "ok", usage: { input: 12_700, output: 100 } });
  await ask(fleet, "coder", "spend");
  await fleet.until("coder", ({ state, tokensToday }) => state === "idle" && tokensToday > 0);
  expect(await fleet.json("status")).toMatchObject({
    supervisor: { pid: expect.any(Number), socket: expect.any(String) },
    tmux: { socket: expect.any(String), session: "clawas" },
    workers: [
      {
        id: "coder",
        state: "idle",
        reason: null,
        pid: expect.any(Number),
        pane: expect.stringMatching(/^%\d+$/),
        cwd: join(fleet.root, "coder"),
        model: "local/m",
        queued: 0,
        restarts: 0,
        contextPercent: 10,
        tokensToday: 12_800,
      },
      { id: "spare", state: "stopped", pid: null },
      { id: "retired", state: "disabled", pid: null },
    ],
  });
  const table = /^WORKER .*\ncoder +idle .* 10% +13k +local\/m\nspare +stopped .*\nretired +disabled .*\n$/;
  expect(await fleet.spawn(["status"], { cwd: "coder" }).ok()).toMatch(table);
  expect(await fleet.spawn(["-C", fleet.root, "status"], { cwd: fleet.home }).ok()).toMatch(table);
});

test("up is safe to repeat", async () => {
  const { pid } = await fleet.worker("coder");
  expect((await fleet.json("up")).workers).toMatchObject([{ id: "coder", state: "idle", pid }]);
});

test("status follows the agent, not the screen: a silent tool is work, and the word Working is not", async () => {
  await fleet.exec("mkfifo", ["coder/pipe"]).ok();
  fleet.server.script = ({ last }) =>
    last.role === "tool"
      ? "Working... (esc to interrupt)"
      : { tools: [{ name: "bash", args: { command: "cat pipe" } }] };
  const id = await post(fleet, "coder", "listen");
  expect(await fleet.until("coder", ({ reason }) => reason)).toMatchObject({
    state: "working",
    reason: "running bash",
  });
  await fleet.exec("sh", ["-c", "echo > coder/pipe"]).ok();
  await ended(fleet, id);
  await fleet.until("coder", "idle");
  await fleet.untilScreen("coder", "Working... (esc");
  expect(await fleet.ok("peek", "coder")).toContain("Working... (esc");
  expect(await fleet.json("peek", "coder")).toEqual({ worker: "coder", screen: expect.stringContaining("listen") });
});

test("a timeout is exit 4 and leaves the work running, for wait to pick up", async () => {
  const job = await occupy(fleet, "coder");
  const { code, stdout, stderr } = await fleet.run(["send", "coder", "--wait", "--timeout", "0.1", "next"]);
  expect([code, stdout]).toEqual([4, ""]);
  const [, id] = /orchestrator wait (\w+)/.exec(stderr);
  job.release();
  expect(await fleet.ok("wait", id)).toBe("re: next\n");
});

test("queue lists open messages in order, and a cancelled one never reaches the model", async () => {
  const job = await occupy(fleet, "coder");
  const dropped = (await fleet.ok("send", "coder", "drop me")).trim();
  const kept = await post(fleet, "coder", "keep me");
  expect(await fleet.json("queue")).toMatchObject([
    { id: job.id, state: "running" },
    { id: dropped, state: "queued" },
    { id: kept, state: "queued" },
  ]);
  expect(await fleet.ok("queue", "coder")).toMatch(new RegExp(`${dropped} +human +coder +queued +drop me`));
  expect((await fleet.worker("coder")).queued).toBe(2);

  await fleet.ok("cancel", dropped);
  expect(await fleet.run(["wait", dropped])).toMatchObject({ code: 1, stderr: expect.stringContaining("cancelled") });
  job.release();
  await ended(fleet, kept);
  expect(promptsIn(await fleet.server.request("keep me"))).not.toContain("drop me");
  expect(await fleet.run(["cancel", kept])).toMatchObject({ code: 1, stderr: expect.stringContaining("already") });
});

test.each([
  ["cancel", (id) => fleet.ok("cancel", id)],
  ["interrupt", () => fleet.ok("interrupt", "coder")],
  ["Esc in the pane", () => fleet.press("coder", "Escape")],
])("%s ends the running turn and its model request, and the queue moves on", async (_, stop) => {
  const { pid } = await fleet.worker("coder");
  const job = await occupy(fleet, "coder");
  const next = await post(fleet, "coder", "next");
  await stop(job.id);
  await job.request.closed;
  expect(await ended(fleet, job.id)).toMatchObject({ state: "cancelled", reply: null });
  expect((await ended(fleet, next)).reply).toBe("re: next");

  fleet.server.script = echo;
  await fleet.ok("retry", job.id);
  expect(await fleet.ok("wait", job.id)).toBe("re: a long job\n");
  expect((await fleet.until("coder", "idle")).pid).toBe(pid);
});

test("interrupt and resume say so when there is nothing to do", async () => {
  expect(await fleet.ok("interrupt", "coder")).toContain("no running turn");
  expect(await fleet.ok("resume", "coder")).toContain("nothing");
});

test("three failures in a row block the lane, which keeps its mail until resume", async () => {
  fleet.server.script = () => ({ status: 401, message: "bad key" });
  const first = await fleet.run(["send", "coder", "--wait", "one"]);
  expect(first).toEqual({ code: 1, stdout: "", stderr: expect.stringMatching(/failed: local\/m.*bad key/) });
  await ask(fleet, "coder", "two");
  await ask(fleet, "coder", "three");
  expect((await fleet.until("coder", "blocked")).reason).toMatch(/resume coder.*bad key/);
  const waiting = fleet.spawn(["send", "coder", "--wait", "four"]);
  await waiting.untilOutput("coder is blocked");
  expect(await fleet.ok("queue")).toMatch(/four.*blocked/);

  fleet.server.script = echo;
  await fleet.ok("resume", "coder");
  expect(await waiting.ok()).toBe("re: four\n");
  const ids = (await fleet.ok("retry", "--failed")).trim().split("\n");
  expect((await fleet.json("wait", ...ids)).map(({ reply }) => reply)).toEqual(["re: one", "re: two", "re: three"]);
  expect((await fleet.run(["retry", ids[0]])).code).toBe(2);
});

test("--wait says that the lane is in backoff, and gets the reply after the provider recovers", async () => {
  fleet.server.script = () => ({ status: 429, message: "slow down", headers: { "retry-after": "3600" } });
  const waiting = fleet.spawn(["send", "coder", "--wait", "patience"]);
  await waiting.untilOutput(/backoff.*slow down/);
  fleet.server.script = echo;
  await fleet.ok("resume", "coder");
  expect(await waiting.ok()).toBe("re: patience\n");
});

test("a reply that the model's output limit cut off is printed, and is exit 1", async () => {
  fleet.server.script = () => ({ text: "The first half", finish: "length" });
  const result = await fleet.run(["send", "coder", "--wait", "at length"]);
  expect(result).toEqual({ code: 1, stdout: "The first half\n", stderr: expect.stringContaining("cut off") });
});

test("a message starts a lane that never ran, but waits for one that was stopped", async () => {
  expect(await fleet.ok("send", "spare", "--wait", "wake up")).toBe("re: wake up\n");
  const { pid } = await fleet.worker("spare");
  expect(await fleet.json("down", "spare")).toEqual({ stopped: ["spare"] });
  expect(fleet.processes().map((found) => found.pid)).not.toContain(pid);

  const sent = await fleet.run(["send", "spare", "for later"]);
  expect(sent).toMatchObject({ code: 0, stderr: expect.stringContaining("orchestrator up spare") });
  await ask(fleet, "coder", "unaffected");
  expect(await fleet.worker("spare")).toMatchObject({ state: "stopped", queued: 1 });
  expect(await fleet.run(["peek", "spare"])).toMatchObject({ stdout: "", stderr: expect.stringContaining("spare") });

  await fleet.ok("up", "spare");
  expect(await fleet.ok("wait", sent.stdout.trim())).toBe("re: for later\n");
  expect(promptsIn(await fleet.server.request("for later"))).toEqual(["wake up", "for later"]);
});

test("restart keeps the conversation, unless --fresh", async () => {
  const { pid } = await fleet.worker("coder");
  await ask(fleet, "coder", "remember this");
  const { workers } = await fleet.json("restart", "coder");
  expect(workers).toMatchObject([{ id: "coder", state: "idle" }]);
  expect(workers[0].pid).not.toBe(pid);
  expect(promptsIn(await requestFor(fleet, "coder", "and now?"))).toContain("remember this");
  await fleet.ok("restart", "coder", "--fresh");
  expect(promptsIn(await requestFor(fleet, "coder", "who am I?"))).toEqual(["who am I?"]);
});

test.each([
  ["send codr hi", /Did you mean coder/],
  ["send coder,codr hi", /Did you mean coder/],
  ["send retired hi", /retired is disabled/],
  ["send coder", /Give the text/],
  ["send coder --timeout soon hi", /--timeout takes seconds/],
  ["send coder --steer --fresh hi", /can't both/],
  ["wait nothing", /no message "nothing"/],
  ["cancel nothing", /no message "nothing"/],
  ["retry", /--failed/],
  ["restart", /Name the workers/],
  ["logs --since lately", /--since takes/],
  ["attach coder", /needs a terminal/],
  ...["up", "down", "restart", "queue", "interrupt", "resume", "peek", "attach", "logs", "reports"].map((command) => [
    `${command} codr`,
    /Did you mean coder/,
  ]),
])("`%s` is exit 2, says why and queues nothing", async (command, why) => {
  const before = await fleet.cursor();
  expect(await fleet.run(command.split(" "))).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(why) });
  expect((await fleet.events(before)).filter(({ message }) => message)).toEqual([]);
});

test("with the fleet down, commands are exit 3 and name up, and down is harmless", async () => {
  const idle = await prepareFleet({ workers: ["coder"] });
  const commands = ["status", "send coder hi", "wait x", "queue", "restart coder", "peek coder", "attach", "logs -f"];
  for (const command of commands) {
    const result = await idle.run(command.split(" "));
    expect(result, command).toEqual({ code: 3, stdout: "", stderr: expect.stringContaining("orchestrator up") });
  }
  await idle.ok("down");
});

test("the command that status names for a lane without autostart starts it", async () => {
  const own = await startFleet({ workers: [{ id: "spare", autostart: false }] });
  const [, command] = /`orchestrator (.*?)`/.exec((await own.worker("spare")).reason);
  await own.ok(...command.split(" "));
  expect((await own.worker("spare")).state).toBe("idle");
});

test("up --foreground prints events, and Ctrl-C takes the fleet down and releases those who wait", async () => {
  const own = await prepareFleet({ workers: ["coder"] });
  const foreground = own.spawn(["up", "--foreground"]);
  await foreground.untilOutput(/coder +idle/);
  own.server.script = () => ({ stall: "keep-alive" });
  const waiting = own.spawn(["send", "coder", "--wait", "never mind"]);
  await foreground.untilOutput("from human: never mind");
  expect((await foreground.kill("SIGINT")).code).toBe(0);
  expect(await waiting.result).toMatchObject({ code: 3, stdout: "" });
  expect(own.processes()).toEqual([]);
});
