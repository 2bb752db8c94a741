import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { untilEnded } from "../../src/system/processes.ts";
import { prepareFleet, startFleet } from "../rig/index.ts";
import { ask, ended, inTerminal, laneOf, post, promptsIn, requestFor, runInShell } from "./helpers.ts";

const extensionWithTool = (name) => `export default (pi) => pi.registerTool({
  name: "${name}", label: "${name}", description: "A test tool", parameters: { type: "object", properties: {} },
  execute: async () => ({ content: [{ type: "text", text: "${name} ran" }], details: {} }),
});`;

test("a lane has its own folder, context file, extensions, env and instructions, and a roster of the others", async () => {
  const cwd = `it's a "#{folder}" $HOME;`;
  const instructions = `Be "brief" 🎉\n`.repeat(14_000).trim();
  const fleet = await prepareFleet({
    workers: [
      { id: "coder", title: "The Coder", cwd, instructions, extensions: ["ext/own.js"], env: { my_Var: "a 'b'\n$c" } },
      { id: "reviewer", description: "Reads diffs" },
      { id: "retired", enabled: false },
    ],
  });
  fleet.write("ext/own.js", extensionWithTool("own_tool"));
  fleet.write(`${cwd}/AGENTS.md`, "Tabs, never spaces.");
  await fleet.ok("up");

  const coder = await requestFor(fleet, "coder", "to the coder");
  expect(coder.system.includes(instructions)).toBe(true);
  for (const part of ["The Coder", "Tabs, never spaces.", "reviewer: Reads diffs"])
    expect(coder.system).toContain(part);
  expect(coder.system).not.toContain("retired");
  expect(coder.tools).toEqual(expect.arrayContaining(["own_tool", "message_clawa", "message_main_claw", "bash"]));
  const reviewer = await requestFor(fleet, "reviewer", "to the reviewer");
  expect(reviewer.system).not.toMatch(/Be "brief"|Tabs, never/);
  expect(reviewer.tools).not.toContain("own_tool");

  const command = 'pwd; echo "[$my_Var]"';
  expect(await runInShell(fleet, "coder", command)).toBe(`${join(fleet.root, cwd)}\n[a 'b'\n$c]`);
  expect(await runInShell(fleet, "reviewer", command)).toBe(`${join(fleet.root, "reviewer")}\n[]`);
});

test("each launch takes the latest environment, without the marks of an outer agent or tmux", async () => {
  const fleet = await prepareFleet({ workers: ["coder"] });
  const outer = { CLAUDECODE: "1", PI_SESSION_ID: "outer", TMUX: `${fleet.home}/outer,1,0`, TMUX_PANE: "%9" };
  const command = 'echo "$COLOUR|$GONE|$CLAUDECODE$TMUX$TMUX_PANE"; env | grep =outer || true';
  await fleet.spawn(["up"], { env: { ...outer, COLOUR: "red", GONE: "here" } }).ok();
  expect(await runInShell(fleet, "coder", command)).toBe("red|here|");
  await fleet.spawn(["up"], { env: { COLOUR: "blue" } }).ok();
  await fleet.spawn(["restart", "coder"], { env: { COLOUR: "blue" } }).ok();
  expect(await runInShell(fleet, "coder", command)).toBe("blue||");
});

test("a startup prompt runs when the person starts the lane, not on a repeated up or after a crash", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", startupPrompt: "Read the plan." }] });
  expect(promptsIn(await requestFor(fleet, "coder", "first"))).toEqual(["Read the plan.", "first"]);
  await fleet.ok("up");
  const { pid } = await fleet.until("coder", "idle");
  process.kill(pid, "SIGKILL");
  await fleet.until("coder", (worker) => worker.state === "idle" && worker.pid !== pid);
  await ask(fleet, "coder", "second");
  await fleet.ok("down", "coder");
  await fleet.ok("up", "coder");
  const prompts = promptsIn(await requestFor(fleet, "coder", "third"));
  expect(prompts).toEqual(["Read the plan.", "first", "second", "Read the plan.", "third"]);
});

test("a worker that can't start fails alone, and up says why", async () => {
  const causes = {
    unknown: /Unknown model "no-such-model-xq"/,
    keyless: /No key for anthropic/,
    broken: /broken\.js.*went wrong on load/s,
    absent: /absent\.js/,
    misplaced: /a-file.*(not a folder|is a file)/,
    unset: /MISSING_KEY/,
  };
  const fleet = await prepareFleet((server) => ({
    providers: { anthropic: { apiBase: server.origin } },
    modelList: [{ modelName: "paid", model: "local/p", apiKey: "${MISSING_KEY}" }],
    workers: [
      "sound",
      { id: "unknown", model: "no-such-model-xq" },
      { id: "keyless", model: "anthropic/claude-sonnet-4-6" },
      { id: "broken", extensions: ["broken.js"] },
      { id: "absent", extensions: ["absent.js"] },
      { id: "misplaced", cwd: "a-file" },
      { id: "unset", model: "paid" },
    ],
  }));
  fleet.write("broken.js", 'throw new Error("went wrong on load");');
  fleet.write("a-file", "");
  const { code, stderr } = await fleet.run(["up"]);
  expect(code).toBe(1);
  expect(stderr).not.toMatch(/^\s+at .*:\d+/m);
  for (const [id, cause] of Object.entries(causes)) {
    expect(stderr.split(/^(?=\S)/m).find((entry) => entry.startsWith(`${id} did not start`))).toMatch(cause);
    expect(await fleet.worker(id)).toMatchObject({ state: "failed", reason: expect.stringMatching(cause) });
  }
  expect(await fleet.ok("send", "sound", "--wait", "hello")).toBe("re: hello\n");
  expect((await fleet.ok("status")).trimEnd().split("\n").at(-1)).toMatch(/^sound +idle/);

  const waiting = fleet.spawn(["send", "broken", "--wait", "once mended"]);
  await waiting.untilOutput(/broken.*failed/);
  fleet.write("broken.js", "export default () => {};");
  await fleet.ok("up", "broken");
  expect(await waiting.ok()).toBe("re: once mended\n");
});

async function withFailedLane() {
  const fleet = await prepareFleet({ workers: [{ id: "coder", model: "no-such-model-xq" }] });
  expect((await fleet.run(["up"])).code).toBe(1);
  return fleet;
}

test("a lane that can't start is never said to be restarting", async () => {
  const fleet = await withFailedLane();
  expect(await fleet.ok("logs", "coder")).not.toContain("restarting");
});

test("attach to a lane that failed to start shows why", async () => {
  const terminal = await inTerminal(await withFailedLane(), ["attach", "coder"], { columns: 80, rows: 24 });
  expect(await terminal.until(/detach|exit \d/)).toContain("Unknown model");
});

test("a broken manifest starts nothing", async () => {
  const fleet = await prepareFleet({ workers: ["sound", { id: "odd", reportMode: "loud" }] });
  expect(await fleet.run(["up"])).toMatchObject({ code: 2, stderr: expect.stringMatching(/claw\.jsonc:\d+:\d+/) });
  // The process that read the manifest reports first and exits just after.
  expect(await untilEnded(fleet.processes(), 10_000)).toBe(true);
  expect(readdirSync(fleet.root, { recursive: true })).toEqual([".pi", ".pi/claw.jsonc"]);
});

test("mail waits while a lane boots slowly or shows a dialog, and answers no dialog", async () => {
  const fleet = await prepareFleet({ workers: [{ id: "coder", extensions: ["slow.js"] }] });
  const booting = fleet.server.request("booting");
  const { promise: mayBoot, resolve: boot } = Promise.withResolvers();
  fleet.server.script = ({ last }) => (last.text === "booting" ? mayBoot : `re: ${last.text}`);
  fleet.write(
    "slow.js",
    `export default async (pi) => {
      const body = JSON.stringify({ messages: [{ role: "user", content: "booting" }] });
      await fetch("${fleet.server.apiBase}/chat/completions", { method: "POST", body });
      pi.on("session_start", async (_, { ui }) => void (await ui.confirm("Accept the terms?", "")));
    };`,
  );
  const up = fleet.spawn(["up"]);
  await booting;
  const id = await post(fleet, "coder", "early");
  expect(await fleet.worker("coder")).toMatchObject({ state: "starting", queued: 1 });

  boot("go");
  expect((await fleet.until("coder", "blocked")).reason).toMatch(/Accept the terms\?.*attach coder/);
  expect((await up.result).stdout).toContain("Accept the terms?");
  await fleet.untilScreen("coder", "Accept the terms?");
  expect(await fleet.json("queue")).toMatchObject([{ state: "queued", waitingOn: expect.stringContaining("dialog") }]);
  await fleet.press("coder", "Enter");
  expect((await ended(fleet, id)).reply).toBe("re: early");
});

test("down leaves no process, and up continues each lane's own conversation and queue in a shared folder", async () => {
  const fleet = await startFleet({ workers: ["one", "two"].map((id) => ({ id, cwd: "shared" })) });
  await ask(fleet, "one", "forgotten");
  await ask(fleet, "two", "two's past");
  await fleet.type("one", "/new");
  await fleet.untilScreen("one", /^\s*\/new/m);
  await fleet.press("one", "Enter");
  await fleet.untilScreen("one", /new session started/i);
  await ask(fleet, "one", "one's past");
  await fleet.ok("down", "two");
  const kept = await post(fleet, "two", "kept");

  await fleet.ok("down");
  expect(fleet.processes()).toEqual([]);
  await fleet.ok("up", "one", "two");
  expect(await fleet.ok("wait", kept)).toBe("re: kept\n");
  expect(promptsIn(await fleet.server.request("kept"))).toEqual(["two's past", "kept"]);
  expect(promptsIn(await requestFor(fleet, "one", "again"))).toEqual(["one's past", "again"]);
  expect(new Set(fleet.server.requests.map(laneOf))).toEqual(new Set(["one", "two"]));
});

test("secrets are in no command line, output, tmux setting or state file, and the folders are private", async () => {
  const fleet = await startFleet(
    {
      providers: { local: { apiKey: "canary-key" } },
      workers: [{ id: "coder", env: { TOKEN: "canary-env" } }],
    },
    { env: { INHERITED: "canary-shell" } },
  );
  expect((await requestFor(fleet, "coder", "hello")).key).toBe("canary-key");
  const state = join(fleet.root, ".pi", "clawas");
  const files = readdirSync(state, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const seen = {
    argv: JSON.stringify(fleet.processes()),
    status: await fleet.ok("status", "--json"),
    logs: await fleet.ok("logs", "--json"),
    screen: await fleet.ok("peek", "coder"),
    tmux: await fleet.tmux("show-environment", "-g", ";", "list-panes", "-a", "-F", "#{pane_start_command}"),
    ...Object.fromEntries(files.map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), "latin1")])),
  };
  expect(Object.keys(seen)).toContain("state.db");
  expect(Object.keys(seen).filter((place) => seen[place].includes("canary"))).toEqual([]);
  const { supervisor, tmux } = await fleet.status();
  for (const folder of [state, dirname(supervisor.socket), dirname(tmux.socket)])
    expect(statSync(folder).mode & 0o777).toBe(0o700);
});

describe("a worker's own .pi folder", () => {
  async function withOwnExtension() {
    const fleet = await prepareFleet({ workers: ["coder"] });
    fleet.write("coder/.pi/extensions/local.js", extensionWithTool("local_tool"));
    const loaded = async () => {
      await fleet.until("coder", "idle");
      await ask(fleet, "coder", "which tools?");
      return fleet.server.requests.at(-1).tools.includes("local_tool");
    };
    return { fleet, loaded };
  }

  test("is left out with a notice, until --trust, which is remembered", async () => {
    const { fleet, loaded } = await withOwnExtension();
    expect(await fleet.run(["up"])).toMatchObject({ code: 0, stderr: expect.stringMatching(/not trusted.*--trust/) });
    expect(await loaded()).toBe(false);
    expect(await fleet.run(["up", "coder", "--trust"])).toMatchObject({ code: 0, stderr: "" });
    expect(await loaded()).toBe(true);
    await fleet.ok("down");
    expect(await fleet.run(["up"])).toMatchObject({ code: 0, stderr: "" });
    expect(await loaded()).toBe(true);
  });

  test("loads if the user trusts the project in Pi", async () => {
    const { fleet, loaded } = await withOwnExtension();
    fleet.write(join(fleet.piFolder, "trust.json"), JSON.stringify({ [fleet.root]: true }));
    expect(await fleet.run(["up"])).toMatchObject({ code: 0, stderr: "" });
    expect(await loaded()).toBe(true);
  });

  test.each([
    ["y", true],
    ["", false],
  ])("is asked about once on a terminal, where the answer %j makes it load: %s", async (answer, loads) => {
    const { fleet, loaded } = await withOwnExtension();
    const terminal = await inTerminal(fleet, ["up"]);
    expect(await terminal.until("[y/N]")).toContain(join(fleet.root, "coder"));
    await terminal.press(answer, "Enter");
    await terminal.until("exit 0");
    expect(await loaded()).toBe(loads);
    const again = await inTerminal(fleet, ["up"]);
    expect(await again.until(/exit \d|y\/N/)).toContain("exit 0");
  });
});
