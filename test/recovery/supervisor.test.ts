import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { addressPath } from "../../src/system/project.ts";
import { gate, poll, prepareFleet, startFleet } from "../rig/index.ts";
import {
  alive,
  ask,
  bash,
  delivered,
  keeperPid,
  kill,
  pids,
  replyTo,
  scriptReplies,
  send,
  startTurn,
  supervisorPid,
  tmuxPid,
  untilDead,
} from "./helpers.ts";

const supervisors = (fleet) =>
  fleet.processes().filter(({ command }) => command.includes("supervisor.cjs") && !command.includes("keeper"));

test("a killed supervisor is replaced with no command typed, and a waiting send gets its reply", async () => {
  const fleet = await startFleet({ workers: ["coder", "idler"] });
  const before = await pids(fleet);
  const held = gate();
  scriptReplies(fleet, held.hold("finished"));
  const waiting = fleet.spawn(["send", "coder", "task", "--wait"]);
  await fleet.server.request("task");

  for (let round = 0; round < 3; round++) {
    await kill(await supervisorPid(fleet));
    await poll(
      () => "a new supervisor",
      () => supervisors(fleet).length === 1,
    );
    await fleet.until("coder", "working");
  }
  held.open();

  expect(await waiting.result).toEqual({ code: 0, stdout: "finished\n", stderr: "" });
  expect(await ask(fleet, "idler", "hello")).toBe("re: hello");
  expect(await pids(fleet)).toEqual(before);
  expect(fleet.server.requests).toHaveLength(2);
});

test("what a lane finishes or sends while there is no supervisor arrives once", async () => {
  const fleet = await startFleet({ workers: ["coder", "lead"] });
  const before = await pids(fleet);
  const held = gate();
  const report = { tools: [{ name: "message_main_claw", args: { message: "halfway" } }] };
  scriptReplies(fleet, held.hold("finished"), held.hold(report), "[quiet]");
  const task = await send(fleet, "coder", "task");
  await fleet.server.request("task");
  const errand = await send(fleet, "lead", "errand");
  await fleet.server.request("errand");

  await kill(keeperPid(fleet), await supervisorPid(fleet));
  held.open();
  await poll(
    () => "both replies in the transcripts",
    () =>
      /finished/.test(JSON.stringify(fleet.transcripts("coder"))) &&
      /halfway/.test(JSON.stringify(fleet.transcripts("lead"))),
  );
  expect(await fleet.run(["status"])).toMatchObject({ code: 3, stderr: expect.stringContaining("orchestrator up") });
  await fleet.ok("up");

  expect(await replyTo(fleet, task)).toBe("finished");
  await replyTo(fleet, errand);
  expect((await fleet.json("reports")).map(({ text }) => text).sort()).toEqual(["finished", "halfway"]);
  expect(await pids(fleet)).toEqual(before);
  expect(fleet.server.requests).toHaveLength(3);
});

test("with the supervisor killed just after each send, and each send repeated, every message is delivered once", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const texts = ["one", "two", "three", "four", "five"];
  let id = "";
  for (const text of texts) {
    const supervisor = await supervisorPid(fleet);
    [{ id }] = (await fleet.client.call("send", { to: ["coder"], text, key: text })).messages;
    await kill(supervisor);
    expect(await send(fleet, "coder", text, "--id", text)).toBe(id);
  }
  expect(await replyTo(fleet, id)).toBe("re: five");
  expect(fleet.server.requests.map(({ last }) => last.text)).toEqual(texts);
  expect(delivered(fleet, "coder")).toEqual([texts]);
});

test("ten ups at once give one supervisor, one lane each and one startup prompt", async () => {
  const fleet = await prepareFleet({ workers: [{ id: "a", startupPrompt: "wake up" }, "b"] });

  const results = await Promise.all(Array.from({ length: 10 }, () => fleet.json("up")));

  const lanes = Object.values(await pids(fleet));
  for (const { workers } of results) expect(workers.map(({ pid }) => pid)).toEqual(lanes);
  await poll(
    () => "the losers to leave",
    () => supervisors(fleet).length === 1,
  );
  const panes = (await fleet.tmux("list-panes", "-a", "-F", "#{pane_pid}")).trim().split("\n").map(Number);
  expect(panes.sort()).toEqual(lanes.sort());
  await ask(fleet, "a", "hello");
  expect(delivered(fleet, "a")).toEqual([["wake up", "hello"]]);
  expect((await fleet.events()).filter(({ type }) => type === "supervisor")).toHaveLength(1);
});

test("recorded pids that now belong to another process are never signalled", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const recorded = [keeperPid(fleet), await tmuxPid(fleet), (await pids(fleet)).coder];
  await fleet.killAll();
  const stranger = fleet.exec("sleep", ["300"]).child.pid;
  const db = new DatabaseSync(join(fleet.root, ".pi/clawas/state.db"));
  const changed = [
    db.prepare("UPDATE facts SET value = json_set(value, '$.pid', ?) WHERE name = 'tmuxServer'").run(BigInt(stranger)),
    db.prepare("UPDATE lanes SET life = json_set(life, '$.process.id.pid', ?)").run(BigInt(stranger)),
  ];
  db.close();
  expect(changed).toMatchObject([{ changes: 1 }, { changes: 1 }]);
  const address = JSON.parse(readFileSync(addressPath(fleet.root), "utf8"));
  writeFileSync(addressPath(fleet.root), JSON.stringify({ ...address, keeper: { ...address.keeper, pid: stranger } }));

  expect((await fleet.run(["status"])).code).toBe(3);
  await fleet.ok("up");
  expect(await ask(fleet, "coder", "hello")).toBe("re: hello");
  expect([stranger, ...recorded]).not.toContain((await pids(fleet)).coder);
  await fleet.ok("down");
  expect(alive(stranger)).toBe(true);
});

test("a copy of a running project is a fleet of its own, and leaves the original's processes alone", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  await ask(fleet, "coder", "before the copy");
  const original = [await supervisorPid(fleet), await tmuxPid(fleet), (await pids(fleet)).coder];
  const copy = await prepareFleet();
  cpSync(fleet.root, copy.root, { recursive: true });

  expect((await copy.run(["status"])).code).toBe(3);
  await copy.ok("down");
  await copy.ok("up");
  expect(await ask(copy, "coder", "to the copy")).toBe("re: to the copy");
  await copy.ok("down");

  expect(original.filter(alive)).toEqual(original);
  await ask(fleet, "coder", "after");
  expect(delivered(fleet, "coder")).toEqual([["before the copy", "after"]]);
  expect(delivered(copy, "coder")).toEqual([["before the copy", "to the copy"]]);
});

test("SIGTERM to up --foreground ends only the supervisor, and SIGINT takes the fleet down", async () => {
  const fleet = await prepareFleet({ workers: ["coder"] });
  const first = fleet.spawn(["up", "--foreground"]);
  await first.untilOutput("idle");
  const { id, finish } = await startTurn(fleet, "coder");
  const [supervisor, { coder }] = [await supervisorPid(fleet), await pids(fleet)];

  expect((await first.kill("SIGTERM")).code).toBe(0);
  expect([supervisor, coder].filter(alive)).toEqual([coder]);

  const second = fleet.spawn(["up", "--foreground"]);
  await second.untilOutput("coder");
  finish();
  expect(await replyTo(fleet, id)).toBe("finished");
  await second.untilOutput("finished");
  expect(await pids(fleet)).toEqual({ coder });

  expect((await second.kill("SIGINT")).code).toBe(0);
  expect(fleet.processes()).toEqual([]);
});

test("a supervisor killed in the middle of down is followed by one that finishes it, with no command", async () => {
  const fleet = await startFleet({ workers: ["coder", "other"] });
  // A child that ignores SIGTERM keeps `down` busy for its grace period.
  scriptReplies(fleet, bash("(trap '' TERM HUP; touch deaf; exec sleep 300) >/dev/null 2>&1 &"));
  await ask(fleet, "coder", "start a job");
  await poll(
    () => "the job",
    () => existsSync(join(fleet.root, "coder/deaf")),
  );
  const [keeper, supervisor, { other }] = [keeperPid(fleet), await supervisorPid(fleet), await pids(fleet)];

  const down = fleet.spawn(["down"]);
  await untilDead(other);
  await kill(down.child.pid, supervisor);

  await untilDead(keeper);
  expect(fleet.processes()).toEqual([]);
  expect((await fleet.run(["status"])).code).toBe(3);
  await fleet.ok("up");
  expect(await ask(fleet, "coder", "hello")).toBe("re: hello");
});

test("down ends the lanes and tmux when supervisor and keeper are both dead", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  await kill(keeperPid(fleet), await supervisorPid(fleet));
  expect(fleet.processes()).not.toEqual([]);

  expect(await fleet.ok("down")).toContain("down");
  expect(fleet.processes()).toEqual([]);
});
