// Every agent engine on a disk that really fills, and on transcripts that a failed write has torn.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ask, ended, handTo, laneOf, post, sharedFleet } from "../fleet/helpers.ts";
import { Disk } from "../rig/disk.ts";
import { gate, type ModelRequest } from "../rig/index.ts";
import { timesIn } from "./conformance.ts";
import { claude, codex, on, pi } from "./conformance-recipes.ts";

/** More than is left in the last block of any file. */
const LONG = " and so on".repeat(900);

describe.runIf(process.platform === "linux").each([pi, claude, codex])("$settings.engine", async (recipe) => {
  const typed = { id: "typed", engine: "command", command: ["cat"] };
  const fleet = await sharedFleet(on(recipe, { workers: ["coder", { id: "helper", autostart: false }, typed] }));
  const { server } = fleet;
  const disk = await Disk.mount(fleet);
  beforeAll(() => disk.spawn("up").ok());
  afterAll(() => disk.close());

  function fill() {
    disk.fill();
    onTestFinished(() => disk.free());
  }

  /** No event can be stored now, so this waits as the live views do. */
  async function untilWaiting(id = "coder") {
    for (let after = ""; ; ) {
      const { cursor, workers } = await fleet.client.call("watch", { after });
      const { state, reason } = workers.find((worker) => worker.id === id) ?? {};
      if (state === "blocked" && /the disk is full/.test(reason ?? "")) return;
      after = cursor;
    }
  }

  /** What a new process of the lane sends to the model. */
  async function afterRestart() {
    server.script = () => "noted";
    await fleet.ok("restart", "coder");
    expect(await ask(fleet, "coder", "What now?")).toMatchObject({ state: "done", reply: "noted" });
    return server.requests.at(-1) as ModelRequest;
  }

  function transcriptWith(text: string) {
    const folder = join(disk.folder, "lanes", "coder", "sessions");
    return readdirSync(folder, { recursive: true, encoding: "utf8" })
      .map((name) => join(folder, name))
      .find((path) => path.endsWith(".jsonl") && readFileSync(path, "utf8").includes(text)) as string;
  }

  test("a reply that meets a full disk waits, status says why, and the lane forgets nothing before or after", async () => {
    server.script = () => "noted";
    await ask(fleet, "coder", "Before it filled");
    const { pid } = await fleet.worker("coder");
    const held = gate();
    server.script = () => held.hold(`finished${LONG}`);
    const id = await post(fleet, "coder", "While it filled");
    await server.request("While it filled");

    fill();
    held.open();
    await untilWaiting();
    expect(await fleet.ok("status")).toMatch(/coder +blocked.*the disk is full/);
    disk.free();

    expect(await ended(fleet, id)).toMatchObject({ state: "done", reply: `finished${LONG}` });
    expect((await fleet.until("coder", "idle")).pid).toBe(pid);
    server.script = () => "noted";
    await ask(fleet, "coder", "After it was freed");
    const request = await afterRestart();
    expect(["Before it filled", "While it filled", "After it was freed"].map((text) => timesIn(request, text))).toEqual(
      [1, 1, 1],
    );
  });

  test("a message that was accepted waits for the disk, on a command lane too, and no model is called", async () => {
    // The database's log has room inside it after a checkpoint, as it has on any fleet that has run for a while.
    await fleet.ok("down", "helper");
    for (let round = 0; round < 6; round++)
      await fleet.client.call("cancel", { id: await post(fleet, "helper", LONG.repeat(100)) });
    await fleet.ok("up", "helper");

    fill();
    const ids = [await post(fleet, "coder", `Accepted${LONG}`), await post(fleet, "typed", "Accepted")];
    await Promise.all([untilWaiting(), untilWaiting("typed")]);
    expect(server.requests).toEqual([]);
    server.script = () => "stored";
    disk.free();

    expect(await Promise.all(ids.map((id) => ended(fleet, id)))).toMatchObject([
      { reply: "stored" },
      { state: "done" },
    ]);
    expect(timesIn(await afterRestart(), "Accepted")).toBe(1);
  });

  test("a tool call that could not be stored is not run until it is, so a crash does not double it", async () => {
    const [first, last] = [gate(), gate()];
    onTestFinished(last.open);
    server.script = (request) => {
      if (laneOf(request) === "helper" || /Reply from helper/.test(request.last.text)) return "helped";
      const turn = request.messages.slice(request.messages.findLastIndex(({ text }) => text.includes("Hand it on")));
      const called = turn.some(({ toolCalls }) => toolCalls.length > 0);
      return called ? last.hold("handed on") : first.hold({ tools: [handTo("helper", `Help${LONG}`)] });
    };
    const id = await post(fleet, "coder", "Hand it on");
    await server.request("Hand it on");
    const handedOn = async () => (await fleet.json("queue", "helper", "--all")).filter(({ from }) => from === "coder");

    fill();
    first.open();
    await untilWaiting();
    disk.free();
    await server.request((request) => laneOf(request) === "helper");
    const { pid } = await fleet.worker("coder");
    process.kill(pid ?? Number.NaN, "SIGKILL");
    await fleet.until("coder", (worker) => worker.pid !== pid);
    last.open();

    expect(await fleet.json("wait", id, "--chain")).toMatchObject({ state: "done", reply: "handed on" });
    expect(await handedOn()).toHaveLength(1);
  });

  test("chat -m gives a reply that it could not store, and says so", async () => {
    const held = gate();
    // A Claude that has just started still removes some small files of its own, which frees a little room.
    const reply = `finished${LONG.repeat(12)}`;
    server.script = () => held.hold(reply);
    const chat = disk.spawn("chat", "--set", `engine=${recipe.settings.engine}`, "-m", "Unstored");
    await server.request("Unstored");
    fill();
    held.open();
    expect(await chat.result).toMatchObject({
      stdout: `${reply}\n`,
      stderr: expect.stringMatching(/may be missing from the conversation.*the disk is full/),
    });
  });

  test("a torn line in the middle costs that line alone, and the timeline says so once", async () => {
    const call = { text: "Torn answer", tools: [{ name: "ls" }] };
    server.script = ({ last }) => (last.text.endsWith("Prompt 2") ? call : `Answer ${server.requests.length}`);
    await fleet.ok("send", "coder", "Prompt 1", "--fresh", "--wait");
    for (const number of [2, 3]) await ask(fleet, "coder", `Prompt ${number}`);
    await fleet.ok("down", "coder");
    const path = transcriptWith("Torn answer");
    // As a full disk leaves it: half a line, and the next write straight after that.
    const torn = readFileSync(path, "utf8").replace(/^(.*"role":"assistant".*)Torn answer.*\n/m, "$1");
    writeFileSync(path, torn);
    const after = await fleet.cursor();

    await afterRestart();
    const { messages } = await afterRestart();

    const texts = messages.map(({ text }) => text).join("\n");
    expect(texts.match(/(Prompt|Answer) \d/g)).toEqual([
      "Prompt 1",
      "Answer 1",
      "Prompt 2",
      "Answer 3",
      "Prompt 3",
      "Answer 4",
    ]);
    // A provider refuses a result that has no call.
    const results = messages.filter(({ role }) => role === "tool");
    expect(messages.flatMap(({ toolCalls }) => toolCalls)).toHaveLength(results.length);
    const told = (await fleet.events(after)).filter(({ detail }) => detail.includes("torn"));
    expect(told).toMatchObject([{ worker: "coder", detail: expect.stringContaining("1 line") }]);
    // Codex's file is not rewritten, and so still has the line.
    const kept = recipe === codex ? path : `${path}.${Buffer.byteLength(torn)}.torn`;
    expect(readFileSync(kept, "utf8")).toContain('"role":"assistant"');
  });

  // Claude notes a call in a short line of its own, which a full disk may still take when it refuses the response.
  test.runIf(recipe === claude)("a call that has run is not forgotten with the response that made it", async () => {
    const calls = [1, 2].map((number) => ({ name: "bash", args: { command: `echo ran ${number}` } }));
    server.script = ({ last }) => (last.role === "tool" ? "noted" : { tools: calls });
    await fleet.ok("send", "coder", "Run both", "--fresh", "--wait");
    await fleet.ok("down", "coder");
    const path = transcriptWith("Run both");
    writeFileSync(path, readFileSync(path, "utf8").replace(/^.*"type":"tool_use".*\n/gm, ""));

    const { messages } = await afterRestart();

    expect(messages.flatMap(({ toolCalls }) => toolCalls)).toEqual(calls);
    expect(messages.filter(({ role }) => role === "tool").map(({ text }) => text.trim())).toEqual(["ran 1", "ran 2"]);
  });

  test("a torn first line costs that line alone", async () => {
    server.script = () => "noted";
    await fleet.ok("send", "coder", "Below the header", "--fresh", "--wait");
    await fleet.ok("down", "coder");
    const path = transcriptWith("Below the header");
    writeFileSync(path, readFileSync(path, "utf8").replace(/^(.{40}).*/, "$1"));
    const after = await fleet.cursor();

    await afterRestart();
    const request = await afterRestart();

    expect([timesIn(request, "Below the header"), timesIn(request, "What now?")]).toEqual([1, 2]);
    expect((await fleet.events(after)).filter(({ detail }) => detail.includes("torn"))).toHaveLength(1);
  });
});
