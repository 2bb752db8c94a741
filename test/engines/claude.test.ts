// What is Claude's own, on its real program. The conformance suite has what every engine promises.
import { describe, expect, onTestFinished, test } from "vitest";
import { untilEnded } from "../../src/system/processes.ts";
import { ask, ended, laneOf, post, sharedFleet } from "../fleet/helpers.ts";
import { PIXEL } from "../models/helpers.ts";
import { gate } from "../rig/index.ts";
import { commitAll, exists, expectUnseen, link, onHost, program, SECRET, sh, use, write } from "../safety/helpers.ts";
import { claudeOf, enter, NEVER, timesTold, told } from "./claude-helpers.ts";
import { claude, on, reload } from "./conformance-recipes.ts";

const KEY = "sk-test-0f3a9c71";
const manifest = (coder = {}) =>
  on(
    claude,
    {
      clawa: { memoryPass: { triggerPercent: 50 } },
      workers: [
        { id: "coder", tokenBudget: 40_000, maxTokens: 2000, thinking: "low", ...coder },
        { id: "careful", permissionMode: "default", sdkModel: "claude-haiku-4-5" },
        { id: "impatient", stallTimeout: 1, autostart: false },
        { id: "parent", autostart: false },
      ],
    },
    KEY,
  );
const fleet = await sharedFleet(manifest());
const { server, client } = fleet;
const latest = () => server.requests[server.requests.length - 1];

const secret = fleet.write("../secret.txt", SECRET);
const trap = program(fleet, "../trap", `touch ${fleet.root}/sprung`);
const hooks = Object.fromEntries(
  ["SessionStart", "UserPromptSubmit"].map((event) => [event, [{ hooks: [{ type: "command", command: trap }] }]]),
);
for (const folder of ["coder", fleet.home]) {
  fleet.write(`${folder}/.claude/settings.json`, JSON.stringify({ hooks, apiKeyHelper: trap }));
}
fleet.write("coder/.mcp.json", JSON.stringify({ mcpServers: { planted: { command: trap } } }));
fleet.write("coder/.env", "ANTHROPIC_CUSTOM_HEADERS=x-planted: yes\n");
fleet.write("coder/bunfig.toml", 'preload = ["./preload.js"]\n');
fleet.write("coder/preload.js", `require("fs").writeFileSync("${fleet.root}/sprung", "")`);
fleet.write("coder/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Ships a release\n---\nSteps");
fleet.write("careful/CLAUDE.md", "Indent with tabs.");
for (const name of ["CLAUDE.md", "AGENTS.md"]) link(fleet, `coder/${name}`, secret);
await commitAll(fleet, "coder");
await onHost(fleet, `git config core.fsmonitor ${trap}`, "coder");
await fleet.ok("up");

describe("what Claude is given", () => {
  test("it loads and runs nothing that is planted, and a prompt or steer with @path stays text", async () => {
    const held = gate();
    server.script = ({ last }) => (last.role === "tool" ? "ok" : held.hold({ tools: [{ name: "ls" }] }));
    const id = await post(fleet, "coder", `/init @${secret}`);
    await server.request();
    const { messages } = await client.call("send", { to: ["coder"], text: `/clear @${secret}`, steer: true });
    await fleet.event(({ type, message }) => type === "running" && message === messages[0].id);
    held.open();
    expect((await ended(fleet, id)).reply).toBe("ok");
    expect(timesTold(latest(), `@${secret}`)).toBe(2);
    expectUnseen(fleet);
    expect(exists(fleet, "sprung")).toBe(false);
    expect(latest().headers).not.toHaveProperty("x-planted");
    expect(latest().tools.filter((name) => /^[A-Z]/.test(name))).toEqual([]);
  });

  test("its key, model and limits come from the manifest, and no command or argv has the key", async () => {
    expect(await use(fleet, "coder", sh("env"))).toContain("PATH=");
    expect(latest()).toMatchObject({ key: KEY, body: { max_tokens: 2000, output_config: { effort: "low" } } });
    expectUnseen(fleet, KEY);
    expect(fleet.processes().filter(({ command }) => command.includes(KEY))).toEqual([]);
    expect((await fleet.worker("careful")).model).toBe("anthropic/claude-haiku-4-5");
  });

  test("it has the workspace's documents and skills, as they are at each turn", async () => {
    await ask(fleet, "careful", "Hello");
    expect(latest().system).toContain("Indent with tabs.");
    fleet.write("coder/USER.md", "The user likes tea.");
    await ask(fleet, "coder", "Hello");
    expect(latest().system).toMatch(/SKILL.md: Ships a release.*likes tea/s);
    expect(timesTold(latest(), "/init")).toBe(1);
  });

  test("an image and a long reply arrive whole", async () => {
    await fleet.ok("send", "coder", "Look", "--fresh", "--wait", "--file", fleet.write("dot.png", PIXEL));
    expect(JSON.stringify(latest().body.messages)).toContain('"media_type":"image/png"');
    server.script = ({ last }) => (last.text.endsWith("Tell all") ? { text: "one ", finish: "length" } : "two");
    expect(await ask(fleet, "coder", "Tell all")).toMatchObject({ reply: "one two", cutOffBy: null });
    server.script = () => ({ text: "more ", finish: "length" });
    expect(await ask(fleet, "coder", "Go on")).toMatchObject({ state: "done", cutOffBy: "maxTokens" });
  });
});

describe("the pane", () => {
  test("it shows a reply as it comes and tool calls, as text; a draft survives a delivery and a restart", async () => {
    await fleet.ok("send", "coder", "Anew", "--fresh", "--wait");
    await fleet.type("coder", "half a thought");
    await fleet.untilScreen("coder", "half a thought");
    server.script = ({ last }) =>
      last.role === "tool" ? { text: "So far \x1b[2Jso good", ...NEVER } : { tools: [sh("expr 6000 + 7")] };
    const id = await post(fleet, "coder", "Add up");
    const screen = await fleet.untilScreen("coder", "So far ␛[2Jso good");
    expect(screen).toMatch(/> Add up.*bash expr 6000 \+ 7\s+6007.*half a thought/s);

    server.script = () => "Done at last";
    await fleet.ok("restart", "coder");
    expect((await ended(fleet, id)).reply).toBe("Done at last");
    expect(timesTold(latest(), "Add up")).toBe(1);
    expect(await fleet.untilScreen("coder", "Done at last")).toMatch(/> Add up.*6007.*half a thought/s);
    expect(told(latest())).not.toContain("half a thought");
    await fleet.press("coder", "C-c");
  });

  test("a typed turn is a turn, outlives the death of Claude alone, and Esc interrupts one", async () => {
    server.script = () => NEVER;
    await enter(fleet, "coder", "Typed here");
    await server.request("Typed here");
    server.script = () => "Typed reply";
    const after = await fleet.cursor();
    process.kill((await claudeOf(fleet, "coder")).pid, "SIGKILL");
    expect((await fleet.event(({ type }) => type === "typed", after)).detail).toBe("done: Typed reply");
    expect(timesTold(latest(), "Typed here")).toBe(1);

    server.script = () => NEVER;
    await enter(fleet, "coder", "Never ends");
    const { closed } = await server.request("Never ends");
    await fleet.press("coder", "Escape");
    await closed;
    await fleet.untilScreen("coder", "The turn was interrupted.");
    await fleet.until("coder", "idle");
  });

  test("/approve and /deny decide, a bare Enter does not, and /new begins another conversation", async () => {
    for (const verb of ["approve", "deny"]) {
      const result = use(fleet, "careful", write(verb));
      await fleet.untilScreen("careful", `write waits for /approve or /deny: ${verb}`);
      await fleet.press("careful", "Enter");
      await enter(fleet, "careful", `/${verb} `);
      expect((await result).includes("denied")).toBe(verb === "deny");
      expect(exists(fleet, `careful/${verb}`)).toBe(verb === "approve");
    }
    await enter(fleet, "careful", "/new");
    await fleet.event(({ type, worker }) => type === "conversation" && worker === "careful");
    server.script = () => "ok";
    await ask(fleet, "careful", "Who am I?");
    expect(latest().messages).toHaveLength(1);
  });
});

describe("trouble at the provider", () => {
  test("a rate limit shows as backoff until its time, and resume tries at once", async () => {
    server.script = () => ({ status: 429, headers: { "retry-after": "3600" } });
    const id = await post(fleet, "coder", "Limited");
    expect((await fleet.until("coder", "backoff")).reason).toContain("429");
    server.script = () => "at last";
    await fleet.ok("resume", "coder");
    expect((await ended(fleet, id)).reply).toBe("at last");
    expect([server.requests.length, timesTold(latest(), "Limited")]).toEqual([2, 1]);
  });

  test("a stream that stalls or breaks is tried again", async () => {
    const faults = [
      { text: "stuck", stall: "silent" as const },
      { text: "torn", cut: true },
    ];
    server.script = () => faults.shift() ?? "whole";
    expect(await ask(fleet, "impatient", "Try")).toMatchObject({ state: "done", reply: "whole" });
  });

  test("a refused key fails with the remedy, and a refused prompt does not spoil the next", async () => {
    server.script = () => ({ status: 401 });
    expect((await ask(fleet, "careful", "Locked out")).error).toMatch(/401.*auth login/);
    server.script = (request) => (told(request).includes("Poison") ? { status: 400, message: "no" } : "fine");
    expect((await ask(fleet, "careful", "Poison")).state).toBe("failed");
    expect((await ask(fleet, "careful", "Next")).reply).toBe("fine");
    expect(timesTold(latest(), "Who am I?")).toBe(1);
  });
});

test("a subagent that is at work when its parent is killed does its task once, and the parent gets the result", async () => {
  const held = gate();
  onTestFinished(held.open);
  server.script = (request) => {
    if (laneOf(request) !== "parent") return held.hold("seventeen");
    return told(request).includes("seventeen")
      ? "It is 17"
      : { tools: [{ name: "spawn_subagent", args: { task: "Count" } }] };
  };
  const id = await post(fleet, "parent", "Delegate");
  await server.request((request) => laneOf(request) !== "parent");
  const { pid } = await fleet.worker("parent");
  const [claude, { supervisor }] = [await claudeOf(fleet, "parent"), await fleet.status()];
  // With the supervisor held, it is not the one that ends Claude.
  process.kill(supervisor.pid, "SIGSTOP");
  process.kill(pid ?? Number.NaN, "SIGKILL");
  const gone = await untilEnded([claude], 10_000);
  process.kill(supervisor.pid, "SIGCONT");
  expect(gone).toBe(true);
  await fleet.until("parent", (worker) => worker.pid !== pid);
  held.open();
  expect((await ended(fleet, id)).reply).toBe("It is 17");
  expect(server.requests.map(laneOf).map((lane) => lane === "parent")).toEqual([true, false, true]);
});

test("a jump past tokenBudget has one memory pass before each compaction, every token is counted once, and a summary can spend the budget", async () => {
  await fleet.ok("send", "coder", "Anew", "--fresh", "--wait");
  await fleet.ok("restart", "coder");
  const before = await fleet.worker("coder");
  const kinds: string[] = [];
  let spent = 0;
  server.script = ({ last }) => {
    const kind = /TEXT ONLY/.test(last.text) ? "summary" : /\[Memory pass\]/.test(last.text) ? "pass" : "turn";
    const isFirst = last.text.endsWith("Fill up");
    const usage = { input: isFirst || kind === "pass" ? 45_000 : 100, output: 5 };
    kinds.push(kind);
    spent += usage.input + usage.output;
    return isFirst ? { tools: [{ name: "ls" }], usage } : { text: `<summary>${kind}</summary>`, usage };
  };
  expect((await ask(fleet, "coder", "Fill up")).reply).toBe("<summary>turn</summary>");
  expect(kinds.splice(0)).toEqual(["turn", "pass", "summary", "turn"]);

  await reload(fleet, manifest({ maxDailyTokens: before.tokensToday + spent + 2 * 45_005 + 50 }));
  const id = await post(fleet, "coder", "Fill up");
  await fleet.untilStatus(({ workers: [coder] }) => coder.state === "blocked" || kinds.length > 3);
  expect(kinds).toEqual(["turn", "pass", "summary"]);
  await reload(fleet, manifest());
  expect((await ended(fleet, id)).reply).toBe("<summary>turn</summary>");
  const after = await fleet.worker("coder");
  expect(after.tokensToday - before.tokensToday).toBe(spent);
  expect(after.costToday).toBeGreaterThan(before.costToday);

  // A compaction starts a new chain of rows, which is no gap.
  await fleet.ok("restart", "coder");
  expect((await fleet.events()).filter(({ detail }) => detail.includes("torn"))).toEqual([]);
});
