import { beforeAll, expect, test } from "vitest";
import { ask, handTo, sharedFleet } from "./helpers.ts";

const fleet = await sharedFleet({
  workers: ["auto", { id: "explicit", reportMode: "explicit" }, { id: "off", reportMode: "off" }],
});
beforeAll(async () => void (await fleet.ok("up")));

/** The reports made by one turn, in which the model gives these replies. */
async function reportsOf(worker, ...replies) {
  const { cursor } = await fleet.client.call("reports", {});
  fleet.server.script = () => replies.shift();
  await ask(fleet, worker, "go");
  return (await fleet.client.call("reports", { after: cursor })).items.map(({ from, text }) => `${from}: ${text}`);
}

const lines = (text) => text.trimEnd().split("\n");

test("auto reports each turn's last text, but not a quiet one, a repeat or a failure", async () => {
  expect(
    await reportsOf("auto", { text: "Looking.", tools: [{ name: "read", args: { path: "x" } }] }, "Built."),
  ).toEqual(["auto: Built."]);
  expect(await reportsOf("auto", "Built.")).toEqual([]);
  expect(await reportsOf("auto", "Nothing new.\n[quiet]")).toEqual([]);
  expect(await reportsOf("auto", { status: 400 })).toEqual([]);
});

test("explicit reports only a marked reply, and off none", async () => {
  expect(await reportsOf("explicit", "Plain.")).toEqual([]);
  expect(await reportsOf("explicit", "[CLAWAS] Marked.")).toEqual(["explicit: Marked."]);
  expect(await reportsOf("off", "[CLAWAS] Marked.")).toEqual([]);
});

test.each(["auto", "explicit", "off"])("message_main_claw makes the turn's only report in mode %s", async (worker) => {
  const tools = [{ name: "message_main_claw", args: { message: "By tool." } }];
  expect(await reportsOf(worker, { tools }, "[CLAWAS] I have reported.")).toEqual([`${worker}: By tool.`]);
});

test("message_clawa to main is a report", async () => {
  expect(await reportsOf("off", { tools: [handTo("main", "For main.")] }, "Sent.")).toEqual(["off: For main."]);
});

test("a turn typed in the pane is reported too", async () => {
  await fleet.type("auto", "by hand");
  await fleet.press("auto", "Enter");
  await fleet.event(({ type, detail }) => type === "report" && detail === "re: by hand");
});

test("reports prints the sender, the time and the text, and filters by worker, time and count", async () => {
  await reportsOf("auto", "Older.");
  const since = new Date(Date.now() + 1).toISOString();
  await reportsOf("explicit", "[CLAWAS] One\nauto 12:00:00");
  await reportsOf("auto", "Newer.");
  expect(await fleet.ok("reports", "--since", since)).toMatch(
    /^explicit [\d: -]+\n {2}One\n {2}auto 12:00:00\nauto [\d: -]+\n {2}Newer\.\n$/,
  );
  const report = (text) => ({ id: expect.any(String), from: "auto", text, at: expect.stringMatching(/^\d{4}-.*Z$/) });
  expect(await fleet.json("reports", "auto", "--since", "1h", "-n", "2")).toEqual([report("Older."), report("Newer.")]);
  expect(await fleet.run(["reports", "--since", "2999-01-01"])).toEqual({
    code: 0,
    stdout: "",
    stderr: "No reports.\n",
  });
});

test("logs shows each message's steps in order, and filters by worker and time", async () => {
  await ask(fleet, "off", "too early");
  const since = new Date(Date.now() + 1).toISOString();
  await ask(fleet, "explicit", "elsewhere");
  const { id } = await ask(fleet, "off", "trace me");
  const events = await fleet.json("logs", "off", "--since", since);
  expect(events.filter(({ message }) => message).map(({ type, message }) => [type, message])).toEqual([
    ["queued", id],
    ["running", id],
    ["done", id],
  ]);
  expect(await fleet.ok("logs")).toMatch(new RegExp(`\\d\\d:\\d\\d:\\d\\d off +done +${id} re: trace me\n`));
});

test("--follow prints each new item once, one JSON value a line", async () => {
  await ask(fleet, "auto", "before following");
  const reports = fleet.spawn(["reports", "--follow", "--json", "-n", "1"]);
  const logs = fleet.spawn(["logs", "auto", "--follow", "--json"]);
  for (const follower of [reports, logs]) await follower.untilOutput("re: before following");
  await ask(fleet, "off", "another lane");
  await ask(fleet, "auto", "while following");
  await reports.untilOutput("re: while following");
  await logs.untilOutput(/"done".*re: while following/);
  await Promise.all([reports.kill(), logs.kill()]);
  expect(lines(reports.stdout).map((line) => JSON.parse(line).text)).toEqual([
    "re: before following",
    "re: while following",
  ]);
  const events = lines(logs.stdout).map((line) => JSON.parse(line));
  expect(new Set(events.map(({ worker }) => worker))).toEqual(new Set(["auto"]));
  expect(new Set(events.map(({ seq }) => seq)).size).toBe(events.length);
});

test("reports outlast down, and reading them removes none", async () => {
  await reportsOf("auto", "Keep this.");
  const before = await fleet.json("reports");
  await fleet.ok("down");
  await fleet.ok("up", "off");
  expect(await fleet.json("reports")).toEqual(before);
  expect(before.at(-1).text).toBe("Keep this.");
});
