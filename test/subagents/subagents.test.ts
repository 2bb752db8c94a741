import { existsSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CHAT, openTerminal } from "../main-agent/helpers.ts";
import { alive, ask, kill, killLane, NEVER, replyTo, send, supervisorPid } from "../recovery/helpers.ts";
import { type Fleet, gate, type ModelRequest, poll, type Reply, startFleet } from "../rig/index.ts";

const spawn = (task, profile?) => ({ name: "spawn_subagent", args: { task, profile } });
const taskOf = ({ messages }: ModelRequest) => /^\[Task from .*\]\n\n(.*)/.exec(messages[0].text)?.[1];
const results = ({ messages }: ModelRequest) => messages.flatMap(({ role, text }) => (role === "tool" ? text : []));

/** The parent makes these calls and then answers with their results; `child` answers for each subagent. */
function script(fleet: Fleet, calls, child: (request: ModelRequest) => Reply | Promise<Reply>) {
  fleet.server.script = (request) => {
    if (taskOf(request)) return child(request);
    return results(request).length > 0 ? results(request).join(" + ") : { tools: calls };
  };
}

const subagents = async (fleet: Fleet) => (await fleet.status()).workers.filter(({ id }) => id !== "lead");

async function untilCleanedUp(fleet: Fleet, pids) {
  await fleet.untilStatus(({ workers }) => workers.length === 1);
  expect(pids.filter(alive)).toEqual([]);
  expect(await fleet.json("queue")).toEqual([]);
}

test("siblings run at once, can be watched, return their results, spend the parent's budget and are cleaned up", async () => {
  const fleet = await startFleet({ workers: ["lead"] });
  const held = gate();
  script(fleet, [spawn("left"), spawn("right")], (request) => held.hold(`did ${taskOf(request)}`));
  const id = await send(fleet, "lead", "split it");
  await Promise.all(["left", "right"].map((task) => fleet.server.request((request) => taskOf(request) === task)));

  const running = await subagents(fleet);
  expect(running).toMatchObject([{ state: "working" }, { state: "working" }]);
  await fleet.untilScreen(running[0].id, "Task from lead");
  expect((await fleet.run(["send", running[0].id, "more"])).code).toBe(2);
  held.open();

  expect(await replyTo(fleet, id)).toBe("did left + did right");
  await untilCleanedUp(
    fleet,
    running.map(({ pid }) => pid),
  );
  const left = (name: string) => running.filter(({ id }) => existsSync(join(fleet.root, ".pi/clawas/lanes", id, name)));
  await poll(
    () => "their temporary and home folders to go",
    () => left("private").length === 0,
  );
  expect(left("sessions")).toHaveLength(2);
  expect(await fleet.json("usage")).toMatchObject([{ worker: "lead", responses: 4 }]);
  expect((await fleet.json("reports")).map(({ from }) => from)).toEqual(["lead"]);
});

test("a subagent takes its profile's model but no right that its parent lacks, and nests to maxSubagentDepth", async () => {
  const fleet = await startFleet({
    agents: { profiles: { bold: { model: "local/other", restrictToWorkspace: false, toolsDenied: ["edit"] } } },
    workers: [{ id: "lead", toolsDenied: ["write"] }],
  });
  const secret = fleet.write("secret.txt", "classified");
  script(fleet, [spawn("outer", "bold"), spawn("lost", "missing")], (request) => {
    if (results(request).length > 0) return results(request).join();
    return { tools: [taskOf(request) === "outer" ? spawn("inner") : { name: "read", args: { path: secret } }] };
  });
  expect(await ask(fleet, "lead", "go")).toMatch(/^Refused to read .*\+ .*missing/s);
  const [outer, inner] = await Promise.all(
    ["outer", "inner"].map((task) => fleet.server.request((request) => taskOf(request) === task)),
  );
  expect([outer.model, inner.model]).toEqual(["other", "other"]);
  expect(outer.tools).toContain("spawn_subagent");
  expect(inner.tools.filter((name) => ["spawn_subagent", "write", "edit", "message_clawa"].includes(name))).toEqual([]);
});

test("the result arrives once although the parent, the subagent and the supervisor are killed", async () => {
  const fleet = await startFleet({ workers: ["lead"] });
  const held = gate();
  script(fleet, [spawn("slow")], () => held.hold("the result"));
  const id = await send(fleet, "lead", "go");
  await fleet.server.request(taskOf);
  const [child] = await subagents(fleet);
  await killLane(fleet, "lead");
  await kill(child.pid, await supervisorPid(fleet));
  held.open();

  expect(await replyTo(fleet, id)).toBe("the result");
  await untilCleanedUp(fleet, [child.pid]);
  expect((await fleet.json("queue", "--all")).map(({ to }) => to)).toEqual(["lead", child.id]);
});

test.each(["interrupt", "down"])("%s of the parent ends its subagent", async (command) => {
  const fleet = await startFleet({ workers: ["lead"] });
  script(fleet, [spawn("endless")], () => NEVER);
  await send(fleet, "lead", "go");
  await fleet.server.request(taskOf);
  const [child] = await subagents(fleet);
  await fleet.ok(command, "lead");
  await fleet.untilStatus(({ workers }) => workers.length === 1);
  expect(alive(child.pid)).toBe(false);
  expect((await fleet.json("queue", "--all")).at(-1)).toMatchObject({ to: child.id, state: "cancelled" });
});

test("a subagent that fails or can't start gives its parent the cause, also under chat -m", async () => {
  const fleet = await startFleet({ agents: { profiles: { broken: { model: "nowhere/m" } } }, workers: ["lead"] });
  script(fleet, [spawn("refused"), spawn("unborn", "broken")], () => ({ status: 401, message: "No entry" }));
  expect(await fleet.ok("chat", "-m", "go")).toMatch(/subagent failed.*No entry.*subagent failed.*nowhere/s);
  await untilCleanedUp(fleet, []);
});

test("under chat -m in a pipe, a subagent waits for no approval and no outage", async () => {
  const fleet = await startFleet({ agents: { defaults: { permissionMode: "default" } }, workers: ["lead"] });
  script(fleet, [spawn("ask"), spawn("outage")], (request) => {
    if (taskOf(request) === "outage") return { status: 503, message: "Busy" };
    return results(request).join() || { tools: [{ name: "bash", args: { command: "true" } }] };
  });
  expect(await fleet.ok("chat", "-m", "go")).toMatch(/^Refused this call of bash.*subagent failed.*Busy/s);
});

test.each([[["data"]], [["data", "data/part"]], [["data", "alias/part"]]])(
  "a parent with allowPaths %j can't open a folder to its subagent through a symlink",
  async (allowPaths) => {
    const fleet = await startFleet({
      agents: { profiles: { narrow: { allowPaths: ["data/part", "alias/part"] } } },
      workers: [{ id: "lead", allowPaths }],
    });
    const secret = fleet.write("vault/secret.txt", "classified");
    symlinkSync(dirname(secret), join(dirname(fleet.write("data/open.txt", "")), "part"));
    symlinkSync("data", join(fleet.root, "alias"));
    script(fleet, [spawn("peek", "narrow")], (request) =>
      results(request).length > 0 ? results(request).join() : { tools: [{ name: "read", args: { path: secret } }] },
    );
    expect(await ask(fleet, "lead", "go")).toMatch(/^Refused to read/);
  },
);

test.each(["alone", "beside another chat"])("a chat that is killed %s takes its subagent along", async (company) => {
  const fleet = await startFleet({ workers: ["lead"] });
  if (company !== "alone") await (await openTerminal(fleet, CHAT)).until("1 lead: idle");
  script(fleet, [spawn("endless")], () => NEVER);
  const chat = fleet.spawn(["chat", "-m", "go"]);
  await fleet.server.request(taskOf);
  const [child] = await subagents(fleet);
  await kill(
    ...fleet.processes().flatMap(({ pid, parent }) => ([pid, parent].includes(chat.child.pid ?? 0) ? pid : [])),
  );
  await untilCleanedUp(fleet, [child.pid]);
});

test("a chat is told that its subagent ended with the supervisor", async () => {
  const fleet = await startFleet({ workers: ["lead"] });
  script(fleet, [spawn("endless")], () => NEVER);
  const chat = fleet.spawn(["chat", "-m", "go"]);
  await fleet.server.request(taskOf);
  await fleet.ok("restart", "--supervisor");
  expect(await chat.ok()).toContain("The supervisor was restarted");
  await untilCleanedUp(fleet, []);
});

test("past maxChainMessages a subagent is refused, and its parent is not left waiting", async () => {
  const fleet = await startFleet({ workers: [{ id: "lead", maxChainMessages: 2 }] });
  script(fleet, [spawn("first"), spawn("second")], (request) => `did ${taskOf(request)}`);
  expect(await ask(fleet, "lead", "go")).toMatch(/^did first \+ .*maxChainMessages/);
  await untilCleanedUp(fleet, []);
});
