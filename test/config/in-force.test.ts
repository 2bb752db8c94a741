// A variable that is given to one command stays with it, and what is shown is what is in force.
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { readAddress } from "../../src/protocol/address.ts";
import { inTerminal, occupy, requestFor, runInShell } from "../fleet/helpers.ts";
import { echo, type Fleet, gate, prepareFleet } from "../rig/index.ts";

const UNRESTRICTED = { PICOCLAW_AGENTS_DEFAULTS_RESTRICT_TO_WORKSPACE: "false" };
const model = (name: string) => ({ ORCHESTRATOR_AGENTS_DEFAULTS_MODEL: `local/${name}` });
const KEYED = { providers: { local: { apiKey: "${THE_KEY}" } } };
const onDemand = (...ids: string[]) => ids.map((id) => ({ id, autostart: false }));

const lanes = async (fleet: Fleet) =>
  (await fleet.json("status")).workers.map(({ id, model, unconfined }) => [id, model, unconfined !== null]);

test("chat -m keeps its settings to itself, and gives the lanes a key only where they have none", async () => {
  const fleet = await prepareFleet({
    ...KEYED,
    agents: { profiles: { terse: { maxTokens: 77 } } },
    workers: [{ id: "a", env: { COLOUR: "${SHADE}" } }],
  });
  fleet.write(".pi/claw.env", "SHADE=from-the-file\n");
  const env = { ...UNRESTRICTED, ...model("once"), GRIP_PROFILE: "terse", THE_KEY: "shell-key", SHADE: "once" };
  await fleet.spawn(["chat", "-m", "x"], { env }).ok();
  expect(fleet.server.requests).toMatchObject([{ model: "once", key: "shell-key" }]);

  expect(await requestFor(fleet, "a", "hello")).toMatchObject({ model: "m", key: "shell-key" });
  expect(await runInShell(fleet, "a", "echo $COLOUR; cat ../.pi/claw.env 2>/dev/null | wc -l")).toMatch(
    /^from-the-file\s+0/,
  );
  expect((await fleet.json("config", "show", "a")).profile.value).toBeNull();
  expect(await lanes(fleet)).toEqual([["a", "local/m", false]]);
});

test("the lanes that an interactive chat starts take none of its settings, and it says so", async () => {
  const fleet = await prepareFleet({ workers: ["a"] }, { env: { ...UNRESTRICTED, ...model("once") } });
  const terminal = await inTerminal(fleet, ["chat"], { columns: 200, rows: 60 });
  await terminal.until(/Lanes do not take .*RESTRICT_TO_WORKSPACE.*1 a.*: idle/s);
  expect(await lanes(fleet)).toEqual([["a", "local/m", false]]);
  await fleet.ok("restart", "--supervisor");
  expect(await lanes(fleet)).toEqual([["a", "local/m", false]]);
});

test("a daily cap that is given to one command binds that command, and no lane", async () => {
  const fleet = await prepareFleet({ workers: onDemand("a") });
  fleet.server.script = () => ({ text: "done", usage: { input: 5000, output: 0 } });
  const env = { ORCHESTRATOR_AGENTS_DEFAULTS_MAX_DAILY_TOKENS: "1000" };
  await fleet.ok("run", "spend");
  for (const command of [["chat", "-m"], ["run"]]) {
    const { code, stderr } = await fleet.run([...command, "x"], { env });
    expect([code, stderr]).toEqual([1, expect.stringContaining("maxDailyTokens")]);
  }
  expect((await requestFor(fleet, "a", "hello")).model).toBe("m");
});

test("the supervisor of a run keeps none of its settings when a message makes it stay", async () => {
  const fleet = await prepareFleet({ workers: onDemand("a") });
  const held = gate();
  fleet.server.script = (request) => (request.model === "once" ? held.hold("done") : echo(request));
  const running = fleet.spawn(["run", "x"], { env: { ...UNRESTRICTED, ...model("once") } });
  await fleet.server.request();
  expect((await fleet.status()).workers.at(-1)?.unconfined).toContain("restrictToWorkspace");
  expect((await requestFor(fleet, "a", "hello")).model).toBe("m");
  held.open();
  await running.ok();
  expect(await lanes(fleet)).toEqual([["a", "local/m", false]]);
});

test("beside a fleet, the lanes of run and the subagents of chat get their command's environment", async () => {
  const fleet = await prepareFleet({ agents: { profiles: { terse: { maxTokens: 77 } } } });
  await fleet.spawn(["up"], { env: { ...model("fleet"), COLOUR: "fleet" } }).ok();
  fleet.server.script = ({ last, model }) => {
    if (last.role === "tool") return `${model} ${last.text.trim()}`;
    const delegate = { name: "spawn_subagent", args: { task: "look", profile: "terse" } };
    return { tools: [last.text === "delegate" ? delegate : { name: "bash", args: { command: "echo $COLOUR" } }] };
  };
  const env = { ...model("once"), COLOUR: "own" };
  expect(await fleet.spawn(["run", "look"], { env }).ok()).toBe("once own\n");
  expect(await fleet.spawn(["chat", "-m", "delegate"], { env }).ok()).toBe("once once own\n");
  expect(await fleet.ok("chat", "-m", "delegate")).toBe("m m fleet\n");
});

test("up gives its environment to the fleet, and restart to the lanes that it names, until down or up", async () => {
  const fleet = await prepareFleet({ ...KEYED, workers: onDemand("a", "b") });
  await fleet.spawn(["up", "a"], { env: { ...model("fleet"), THE_KEY: "first" } }).ok();

  const { pid } = await fleet.worker("a");
  await fleet
    .spawn(["restart", "b"], { env: { ...UNRESTRICTED, ...model("own"), THE_KEY: "second", COLOUR: "red" } })
    .ok();
  await fleet.ok("restart", "--supervisor");
  expect(await requestFor(fleet, "a", "to a")).toMatchObject({ model: "fleet", key: "first" });
  expect(await requestFor(fleet, "b", "to b")).toMatchObject({ model: "own", key: "second" });
  expect(await runInShell(fleet, "b", "echo $COLOUR")).toBe("red");
  expect(await fleet.worker("a")).toMatchObject({ pid, flags: null });
  expect(await lanes(fleet)).toEqual([
    ["a", "local/fleet", false],
    ["b", "local/own", true],
  ]);
  expect((await fleet.run(["config", "show", "b"])).stderr).toMatch(/From its `restart`: .*DEFAULTS_MODEL/);

  await fleet.spawn(["restart", "a"], { env: UNRESTRICTED }).ok();
  await fleet.ok("down", "a");
  expect((await fleet.worker("a")).unconfined).toBeNull();
  await fleet.ok("up");
  await fleet.until("b", ({ unconfined, state }) => unconfined === null && state === "idle");
  expect(await requestFor(fleet, "b", "again")).toMatchObject({ model: "m", key: "second" });
});

test("config show of a pool describes what its lanes were started with", async () => {
  const fleet = await prepareFleet({ workers: [{ id: "p", replicas: 1, autostart: false }] });
  await fleet.ok("up");
  await fleet.spawn(["restart", "p"], { env: UNRESTRICTED }).ok();
  const { stdout, stderr } = await fleet.run(["config", "show", "p"]);
  expect(stdout).toMatch(/^restrictToWorkspace +environment \S+ +false/m);
  expect(stderr).toContain("This describes p-1, the first lane of p,");
});

test("a command that replaces the supervisor changes no setting, even once the saved environment is gone", async () => {
  const fleet = await prepareFleet({ workers: onDemand("a") });
  await fleet.spawn(["up"], { env: model("first") }).ok();
  await fleet.spawn(["up"], { env: model("fleet") }).ok();
  const saved = join(dirname(readAddress(fleet.root)?.socket ?? ""), "environment.json");
  const env = { ...UNRESTRICTED, ...model("once") };
  for (const command of [
    ["restart", "--supervisor"],
    ["run", "x"],
  ]) {
    await fleet.killAll();
    if (command[0] === "restart") rmSync(saved);
    await fleet.spawn(command, { env }).ok();
    expect(await lanes(fleet)).toEqual([["a", "local/fleet", false]]);
  }
});

test("status, config show and doctor describe the running fleet, and give away no secret", async () => {
  const spec = { ...KEYED, workers: ["a", { id: "safe", restrictToWorkspace: true, autostart: false }] };
  const fleet = await prepareFleet(spec);
  const outputs: string[] = [];
  async function run(...args: string[]) {
    const result = await fleet.run(args, { env: { ...model("this-shell"), THE_KEY: "NEW-SECRET" } });
    outputs.push(result.stdout, result.stderr);
    return result;
  }
  const shown = async (id: string) => JSON.parse((await run("config", "show", id, "--json")).stdout);
  const up = await fleet.spawn(["up", "--temperature", "0.5"], { env: { ...UNRESTRICTED, THE_KEY: "SECRET" } }).ok();
  expect(up).toMatch(/^a .*unconfined/m);
  expect((await run("status")).stdout.match(/^\S+(?= .*unconfined)/gm)).toEqual(["a"]);

  const fromUp = { value: false, source: "environment PICOCLAW_AGENTS_DEFAULTS_RESTRICT_TO_WORKSPACE" };
  expect(await shown("a")).toMatchObject({
    restrictToWorkspace: { ...fromUp, shell: { value: true, source: "built-in" } },
    model: { value: "local/m", shell: { value: "local/this-shell" } },
    temperature: { value: 0.5 },
  });
  expect(outputs.at(-1)).toContain("running fleet");
  const { stdout, stderr } = await run("config", "show");
  expect(stdout).toMatch(/^restrictToWorkspace +environment \S+ +false, but from this shell true \(built-in\)$/m);
  expect(stderr).toContain("From `up`: PICOCLAW_AGENTS_DEFAULTS_RESTRICT_TO_WORKSPACE.");
  const doctor = await run("doctor");
  expect(doctor).toMatchObject({ code: 0, stdout: expect.stringMatching(/^warning +worker a +a is unconfined/m) });
  expect(doctor.stdout).toMatch(/describe the running fleet.*RESTRICT_TO_WORKSPACE/);
  expect(doctor.stdout).not.toContain("this-shell");
  expect(doctor.stdout).toMatch(
    /^warning +fleet +This shell differs from the fleet in \w+_MODEL, \w+_RESTRICT_TO_WORKSPACE, THE_KEY\./m,
  );

  // In the middle of a turn, a lane keeps what it was started with.
  const { release } = await occupy(fleet, "a");
  fleet.writeManifest({ ...spec, workers: [{ id: "a", restrictToWorkspace: true, maxDailyTokens: 1e9 }] });
  const pending = await shown("a");
  expect(pending.restrictToWorkspace).toEqual({ ...fromUp, next: { value: true, source: "worker a" } });
  expect(pending.maxDailyTokens).toEqual({ value: 1e9, source: "worker a" });
  expect((await fleet.worker("a")).unconfined).toContain("has yet to restart");

  fleet.write(".pi/claw.jsonc", "{ broken");
  const table = await run("config", "show", "a");
  expect(table.stdout).toMatch(/^restrictToWorkspace .* false, and after its restart true \(worker a\)$/m);
  expect(table.stderr).toContain("last good");
  const broken = await run("doctor");
  expect(broken).toMatchObject({ code: 1, stdout: expect.stringMatching(/^fault +manifest +claw.jsonc:1/m) });
  expect(broken.stdout).toMatch(/a has yet to restart to take a change.*^ok +worker a +works in/ms);

  release();
  await fleet.until("a", ({ unconfined }) => unconfined === null);
  expect(outputs.join() + JSON.stringify(await fleet.client.call("settings", { worker: "a" }))).not.toContain("SECRET");
});
