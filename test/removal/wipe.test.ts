import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { claude, codex } from "../engines/conformance-recipes.ts";
import { ask, ended, post, promptsIn, requestFor, runInShell } from "../fleet/helpers.ts";
import { askWith, bash } from "../models/helpers.ts";
import { echo, gate, type ModelRequest, prepareFleet, startFleet } from "../rig/index.ts";
import { asUser, filesHolding, stateFolder } from "./helpers.ts";

const taskOf = ({ messages }: ModelRequest) =>
  messages.map(({ text }) => /\[Task from .*\]\n\n(.*)/.exec(text)?.[1]).find(Boolean);
const spawn = (task: string) => ({ tools: [{ name: "spawn_subagent", args: { task } }] });
const lanesIn = (fleet) => readdirSync(join(stateFolder(fleet), "lanes")).sort();

test("no wipe, nor removing and adding the worker, renews a spent budget; memories go only by name", async () => {
  const fleet = await startFleet({ agents: { defaults: { maxDailyTokens: 50 } }, workers: ["a", "b"] });
  fleet.server.script = () => ({ text: "done", usage: { input: 90, output: 10 } });
  await ask(fleet, "a", "spend it");
  const { id } = await fleet.json("memory", "add", "an okapi");
  await fleet.ok("memory", "add", "--id", id, "a quagga");
  async function expectSpent() {
    await fleet.ok("up", "a");
    await post(fleet, "a", "more");
    expect(await fleet.until("a", "blocked")).toMatchObject({ tokensToday: 100 });
    expect(fleet.server.requests).toHaveLength(1);
  }

  expect((await fleet.run(["wipe", "a", "--memories", "--yes"])).code).toBe(2);
  await fleet.ok("wipe", "a", "--yes");
  await fleet.ok("worker", "remove", "a");
  await fleet.ok("worker", "add", "a");
  await expectSpent();

  const { stderr } = await fleet.run(["wipe", "--yes"]);
  expect(stderr).toMatch(/1 message \(1 not finished\).*Today's spending stays. Memories stay/s);
  await expectSpent();
  expect(await fleet.json("memory", "search", "quagga")).toHaveLength(1);
  expect(await fleet.ok("memory", "history", id)).toContain("an okapi");

  await fleet.ok("down");
  expect((await fleet.run(["wipe", "--memories", "--yes"])).stderr).toMatch(
    /1 memory and 1 earlier text\n +\S+: a quagga/,
  );
  expect(["okapi", "quagga"].flatMap((word) => filesHolding(fleet, word))).toEqual([]);
  await expectSpent();

  // Memories that can't be read are not given up unasked either.
  await fleet.ok("down");
  writeFileSync(join(stateFolder(fleet), "state.db"), "damaged ".repeat(200));
  expect(await fleet.run(["wipe", "--yes"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Nothing was deleted.*damaged.*--memories/),
  });
  expect((await fleet.run(["wipe", "--memories", "--yes"])).stderr).toContain("as of the newest automatic copy");
  expect(filesHolding(fleet, "more")).toEqual([]);
  await expectSpent();
});

test("on each engine, no byte of a wiped lane's text stays in the state folder, nor a subagent's folder", async () => {
  const ids = ["pi", "claude", "codex", "command"];
  const fleet = await startFleet((server) => ({
    providers: { ...claude.providers(server, "test-key"), ...codex.providers(server, "test-key") },
    workers: [
      "pi",
      { id: "claude", ...claude.settings },
      { id: "codex", ...codex.settings },
      { id: "command", engine: "command", command: ["cat"] },
      // Its id has the form of a subagent's.
      "pi.reviews",
    ],
  }));
  await ask(fleet, "pi.reviews", "a bystander");
  for (const id of ids) {
    const marker = `marker-of-${id}`;
    fleet.server.script = (request) => {
      if (request.last.role === "tool") return `${marker} is done`;
      return taskOf(request) ? bash(`seq -f '${marker} %g' 9000 | tee "$TMPDIR/saved"`) : spawn(`look into ${marker}`);
    };
    const files = id === "command" ? undefined : [fleet.write("sent.txt", marker)];
    expect(await askWith(fleet, id, `about ${marker}`, { files })).toMatchObject({ state: "done" });
    fleet.write(join(stateFolder(fleet), "supervisor.log.1"), `an error that quotes ${marker}`);
    expect(filesHolding(fleet, marker).join()).toMatch(
      id === "command" ? /state\.db/ : new RegExp(`lanes/${id}\\.\\w+/`),
    );

    // The last is wiped with the fleet down.
    if (id === "command") await fleet.ok("down");
    const { code, stderr } = await fleet.run(["wipe", id, "--yes"]);
    expect([code, filesHolding(fleet, marker)]).toEqual([0, []]);
    expect(stderr).toMatch(/supervisor\.log\.1.*automatic copies/s);
    if (id !== "command") expect(stderr).toContain(`of ${id} and its 1 subagent: 2 messages`);
  }
  expect(lanesIn(fleet).filter((name) => name.includes("."))).toEqual(["pi.reviews"]);
  expect(fleet.processes()).toEqual([]);
  fleet.server.script = echo;
  await fleet.ok("up", "pi.reviews");
  expect(promptsIn(await requestFor(fleet, "pi.reviews", "still"))).toEqual(["a bystander", "still"]);
});

test("a wipe ends nested subagents at work, and takes what a pool's events and the lanes of run hold", async () => {
  const fleet = await startFleet({ workers: [{ id: "pool", replicas: 2, maxSubagentDepth: 2 }] });
  const held = gate();
  fleet.server.script = (request) => {
    const task = taskOf(request);
    return task === "inner marker" ? held.hold("late") : spawn(task ? "inner marker" : "outer marker");
  };
  const id = await post(fleet, "pool", "a marker");
  const waiting = ended(fleet, id).catch((error) => error);
  await fleet.server.request((request) => taskOf(request) === "inner marker");
  const [{ to: lane }] = await fleet.json("queue");
  expect((await fleet.run(["wipe", lane, "--yes"])).stderr).toContain("its 2 subagents: 3 messages (3 not finished)");
  held.open();
  await waiting;
  await fleet.untilStatus(({ workers }) => workers.length === 2);

  fleet.server.script = echo;
  await fleet.ok("run", "another marker");
  await fleet.ok("wipe", "main", "--yes");
  expect([filesHolding(fleet, "marker"), lanesIn(fleet).filter((name) => name.includes("."))]).toEqual([[], []]);
  expect(await ask(fleet, lane, "anew")).toMatchObject({ state: "done" });
});

test("without root, each command finishes though a lane has made read-only folders, and follows no symlink", async () => {
  const fleet = await prepareFleet({ workers: ["a"] });
  const precious = fleet.write("precious/file", "mine");
  const lock = `cd "$TMPDIR"; mkdir -p mod/x; touch mod/x/f; ln -s ${fleet.root}/precious mod; chmod 555 mod/x mod; echo locked`;
  for (const args of [["wipe", "a"], ["wipe"], ["clean", "--full"]]) {
    await asUser(fleet, "up").ok();
    expect(await runInShell(fleet, "a", lock)).toBe("locked");
    const [folder] = readdirSync(stateFolder(fleet), { recursive: true }).filter((name) => name.endsWith("mod/x"));
    await asUser(fleet, ...args, "--yes").ok();
    expect(existsSync(join(stateFolder(fleet), folder))).toBe(false);
  }
  expect([existsSync(stateFolder(fleet)), readFileSync(precious, "utf8")]).toEqual([false, "mine"]);
});
