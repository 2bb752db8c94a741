import { expect, test } from "vitest";
import { MOST_OWN_SCHEDULES } from "../../src/policy/schedule.ts";
import { echo, type Fleet, type ModelRequest, startFleet } from "../rig/index.ts";

/** Has the lane call the tool with each of these, and gives the results. */
async function callTool(
  fleet: Fleet,
  worker: string,
  ...calls: object[]
): Promise<{ results: string[]; chain: string }> {
  let results: string[] = [];
  fleet.server.script = (request) => {
    if (request.last.text === "use the tool") return { tools: calls.map((args) => ({ name: "schedule", args })) };
    if (request.last.role !== "tool") return echo(request);
    results = request.messages.slice(-calls.length).map(({ text }) => text);
    return "[quiet]";
  };
  const [sent] = (await fleet.client.call("send", { to: [worker], text: "use the tool" })).messages;
  await fleet.client.call("wait", { id: sent?.id ?? "" });
  return { results, chain: sent?.chain ?? "" };
}

test("the commands, an edit of the manifest and a heartbeat, on one lane that is never restarted", async () => {
  const fleet = await startFleet({ workers: ["a"] });
  fleet.server.script = (request) => (request.last.text.includes("Heartbeat") ? "HEARTBEAT_OK" : echo(request));
  const { pid } = await fleet.until("a", "idle");

  const added = await fleet.json(
    "schedule",
    "add",
    "a",
    "--cron",
    "0 9 1 1 *",
    "--timezone",
    "Asia/Tokyo",
    "new",
    "year",
  );
  expect(added).toMatchObject({ source: "person", next: expect.stringContaining("01-01T00:00:00") });
  const ran = (await fleet.ok("schedule", "run", added.id)).trim();
  await fleet.event(({ type, message }) => type === "done" && message === ran);

  fleet.write("a/HEARTBEAT.md", "- check the oven");
  const beat = await fleet.server.request(({ last }) => last.text.includes("check the oven"));
  expect(beat.messages.map(({ text }) => text)).toContain("new year");
  await fleet.event(({ type, detail }) => type === "done" && detail === "HEARTBEAT_OK");
  expect((await fleet.client.call("reports", {})).items.map(({ text }) => text)).toEqual(["re: new year"]);

  fleet.write("a/pulses/p\nq/PULSE.md", "no front matter");
  fleet.writeManifest({ workers: [{ id: "a", schedules: [{ every: "1s", prompt: "tick" }] }] });
  await fleet.event(({ type, detail }) => type === "done" && detail === "re: tick");
  expect((await fleet.worker("a")).pid).toBe(pid);

  expect(await fleet.ok("schedule", "list")).toMatch(
    /every 1s.*new year.*Heartbeat.*a:p q .*must start with front matter/s,
  );
  await fleet.ok("schedule", "remove", added.id);
  for (const [args, complaint] of [
    [["remove", added.id], "There is no schedule"],
    [["remove", "a:HEARTBEAT.md"], "Remove it there"],
    [["add", "a", "--at", "2001-01-01", "x"], "has passed"],
  ] as const) {
    expect(await fleet.run(["schedule", ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(complaint),
    });
  }
});

test("a slot that passes while everything is dead runs once", async () => {
  const fleet = await startFleet({ workers: ["a"] });
  const at = new Date(Date.now() + 2000).toISOString();
  await fleet.client.call("addSchedule", { worker: "a", at, prompt: "wake" });
  await fleet.killAll();
  await fleet.ok("up");
  await fleet.event(({ type, detail }) => type === "done" && detail === "re: wake");
  expect(await fleet.json("queue", "--all")).toMatchObject([{ from: "schedule", text: "wake" }]);
  expect(await fleet.json("schedule", "list")).toEqual([]);
});

test("an agent's schedules are bounded, its own alone, and count against its chain", async () => {
  const fleet = await startFleet({ workers: [{ id: "a", maxChainMessages: 2 }] });
  const persons = await fleet.client.call("addSchedule", { worker: "a", every: "1d", prompt: "the person's" });
  const add = (when: object) => ({ action: "add", prompt: "remind", ...when });

  const { results, chain } = await callTool(
    fleet,
    "a",
    { action: "list" },
    { action: "remove", id: persons.id },
    add({ every: "30s" }),
    add({ in: "1s", cron: "" }),
    add({ in: "1s" }),
  );
  expect(results).toEqual(
    ["You have no schedules", "You made no schedule", "once a minute", "Added a:", "Added a:"].map((text) =>
      expect.stringContaining(text),
    ),
  );
  await fleet.event(({ type }) => type === "held");
  await fleet.event(({ type, detail }) => type === "done" && detail.includes("Your schedule"));
  expect((await fleet.json("queue", "--all")).slice(1)).toMatchObject([
    { chain, state: "done" },
    { chain, state: "held" },
  ]);

  const daily = Array.from({ length: MOST_OWN_SCHEDULES + 1 }, () => add({ every: "1d" }));
  const many = (await callTool(fleet, "a", ...daily)).results;
  expect(many.filter((text) => text.includes("which is the limit"))).toHaveLength(1);
  const own = (await fleet.client.call("schedules", {})).filter(({ source }) => source === "agent");
  expect(own).toHaveLength(MOST_OWN_SCHEDULES);
  expect((await callTool(fleet, "a", { action: "remove", id: own[0]?.id })).results).toEqual([
    `Removed ${own[0]?.id}.`,
  ]);
});

test("wipe <worker> drops the schedules that agent made, and no others", async () => {
  const fleet = await startFleet({ workers: ["a", "b"] });
  await fleet.client.call("addSchedule", { worker: "a", every: "1d", prompt: "the person's" });
  for (const worker of ["a", "b"]) await callTool(fleet, worker, { action: "add", every: "1d", prompt: "own" });
  expect(await fleet.json("schedule", "list")).toHaveLength(3);
  await fleet.ok("wipe", "a", "--yes");
  expect(await fleet.json("schedule", "list")).toMatchObject([
    { worker: "a", source: "person" },
    { worker: "b", source: "agent" },
  ]);
});

test("a subagent is not offered the tool, and is refused if it calls it", async () => {
  const fleet = await startFleet({ workers: ["a"] });
  const isSubagent = ({ messages }: ModelRequest) => messages[0]?.text.startsWith("[Task from") ?? false;
  fleet.server.script = (request) => {
    if (request.last.role === "tool") return request.last.text;
    const call = isSubagent(request)
      ? { name: "schedule", args: { action: "add", every: "1d", prompt: "again" } }
      : { name: "spawn_subagent", args: { task: "plan" } };
    return { tools: [call] };
  };
  expect(await fleet.ok("send", "a", "--wait", "go")).toMatch(/schedule.*not found|refused/i);
  expect((await fleet.server.request(isSubagent)).tools).not.toContain("schedule");
  expect(await fleet.json("schedule", "list")).toEqual([]);
});
