import { expect, test } from "vitest";
import { prepareFleet, startFleet } from "../rig/index.ts";
import {
  alive,
  ask,
  bash,
  delivered,
  lastRequest,
  NEVER,
  pids,
  prompts,
  replyTo,
  scriptReplies,
  send,
  startTurn,
  supervisorPid,
  tmuxPid,
  writeExtension,
} from "./helpers.ts";

test("a lane that gets SIGSTOP still answers its message, once", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", freezeTimeout: 2 }] });
  const { id, finish } = await startTurn(fleet, "coder");
  process.kill((await pids(fleet)).coder, "SIGSTOP");
  finish();

  await replyTo(fleet, id);
  expect(delivered(fleet, "coder")).toEqual([["the long task"]]);
});

test("a lane whose event loop is blocked is replaced, with the cause, and its turn resumes", async () => {
  const fleet = await prepareFleet();
  const extension = writeExtension(
    fleet,
    `pi.on("tool_call", () => { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); });`,
  );
  fleet.writeManifest({ workers: [{ id: "coder", freezeTimeout: 2, extensions: [extension] }] });
  await fleet.ok("up");
  const { pid } = await fleet.worker("coder");
  scriptReplies(fleet, bash("true"), "thawed");

  expect(await ask(fleet, "coder", "task")).toBe("thawed");
  expect(alive(pid)).toBe(false);
  expect(await fleet.ok("logs", "coder")).toContain("answered nothing for 2 s");
  expect(delivered(fleet, "coder")).toEqual([["task"]]);
});

test("a stream that stalls is asked again in the same process, even if keep-alive bytes come", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", stallTimeout: 1 }] });
  const { pid } = await fleet.worker("coder");
  const stalls = [{ text: "half a", stall: "keep-alive" }, NEVER];
  fleet.server.script = () => stalls.shift() ?? "whole";

  const { stdout, stderr } = await fleet.run(["send", "coder", "task", "--wait"]);

  expect(stdout.trim()).toBe("whole");
  expect(stderr).toContain("nothing came for 1 s");
  expect(lastRequest(fleet).messages).toMatchObject([{ role: "user", text: "task" }]);
  expect(await fleet.worker("coder")).toMatchObject({ pid, restarts: 0 });
  await Promise.all(fleet.server.requests.map(({ closed }) => closed));
});

test("a silent tool call and a slow stream that outlast both timeouts are left alone", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", freezeTimeout: 3, stallTimeout: 2 }] });
  const { pid } = await fleet.worker("coder");
  const slow = "word ".repeat(30).trim();
  scriptReplies(fleet, bash("sleep 6; echo built"), { text: slow, dripMs: 100 });

  const id = await send(fleet, "coder", "task");
  await fleet.until("coder", ({ state, reason }) => state === "working" && reason === "running bash");

  expect(await replyTo(fleet, id)).toBe(slow);
  expect(fleet.server.requests.map(({ last }) => last.text.trim())).toEqual(["task", "built"]);
  expect(await fleet.worker("coder")).toMatchObject({ pid, restarts: 0 });
});

test("while tmux is frozen status and mail still work, and no lane is restarted", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", freezeTimeout: 2 }] });
  const { pid } = await fleet.worker("coder");
  const tmux = await tmuxPid(fleet);
  // Enough output to fill the terminal's buffer, so that the lane blocks on it.
  const long = "a line of the reply\n\n".repeat(2000).trim();
  scriptReplies(fleet, long);

  process.kill(tmux, "SIGSTOP");
  let id = "";
  try {
    id = await send(fleet, "coder", "task");
    const peek = fleet.spawn(["peek", "coder"]);
    await peek.untilOutput("tmux did not answer");
    expect((await fleet.json("status")).workers).toMatchObject([{ pid }]);
  } finally {
    process.kill(tmux, "SIGCONT");
  }

  expect(await replyTo(fleet, id)).toBe(long);
  expect(await ask(fleet, "coder", "next")).toBe("re: next");
  expect(await fleet.worker("coder")).toMatchObject({ pid, restarts: 0 });
});

test("down ends a tmux server that is frozen", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  process.kill(await tmuxPid(fleet), "SIGSTOP");

  await fleet.spawn(["down"]).untilOutput("The fleet is down");

  expect(fleet.processes().filter(({ command }) => command.includes("tmux"))).toEqual([]);
});

test("a supervisor that was suspended for longer than freezeTimeout condemns no lane", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", freezeTimeout: 3 }] });
  const { pid } = await fleet.worker("coder");
  const supervisor = await supervisorPid(fleet);
  // The first call times the suspension, and the second gives the watchdog time to act.
  scriptReplies(fleet, bash(`kill -STOP ${supervisor}; sleep 5; kill -CONT ${supervisor}`), bash("sleep 1.5"), "done");

  expect(await ask(fleet, "coder", "task")).toBe("done");
  expect(prompts(lastRequest(fleet))).toEqual(["task"]);
  expect(await fleet.worker("coder")).toMatchObject({ pid, restarts: 0 });
});
