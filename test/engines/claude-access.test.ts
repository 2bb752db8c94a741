// Claude with no key, with no install, on the person's login, and as `chat`.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SDK_VERSION } from "../../src/engines/claude/install.ts";
import { ask, handTo, inTerminal, laneOf } from "../fleet/helpers.ts";
import { prepareFleet } from "../rig/index.ts";
import { checkout, userNode } from "../rig/paths.ts";
import { read, sh, use } from "../safety/helpers.ts";

const TOKEN = "made-up-token-71c4";

test("with no login only that lane fails, with the remedy that doctor gives; a login is used in place, and hidden", async () => {
  const fleet = await prepareFleet(({ origin }) => ({
    providers: { anthropic: { apiBase: origin } },
    workers: [
      { id: "coder", engine: "claude_sdk", allowPaths: ["~"], temperature: 0.5 },
      { id: "capped", engine: "claude_sdk", sdkModel: "claude-unknown", maxDailyCost: 5, autostart: false },
      { id: "other", engine: "command", command: ["cat"] },
    ],
  }));
  const login = join(fleet.home, ".claude", ".credentials.json");
  // On macOS the login may be in the keychain, so only the lane can tell.
  if (process.platform === "linux") expect((await fleet.run(["doctor"])).stdout).toMatch(/not logged in.*auth login/);
  expect((await fleet.run(["up"])).stderr).toContain("ignores temperature");
  expect(await fleet.worker("coder")).toMatchObject({ state: "failed", reason: expect.stringContaining("auth login") });
  expect((await fleet.worker("other")).state).toBe("idle");

  fleet.write(login, "{}");
  await fleet.run(["up", "coder"]);
  expect(await fleet.worker("coder")).toMatchObject({ state: "failed", reason: expect.stringContaining("auth login") });

  const claudeAiOauth = { accessToken: TOKEN, expiresAt: Date.now() + 1e9, scopes: ["user:inference"] };
  fleet.write(login, JSON.stringify({ claudeAiOauth }));
  await fleet.run(["up", "coder", "capped"]);
  expect((await fleet.worker("capped")).reason).toContain("maxDailyCost needs a price");
  expect((await ask(fleet, "coder", "Hello")).state).toBe("done");
  expect(fleet.server.requests[0].key).toBe(TOKEN);
  expect((await fleet.status()).uncounted).toEqual([{ model: "anthropic/claude-sonnet-4-6", why: "plan" }]);
  for (const call of [read(login), sh(`cat ${login}`)]) expect(await use(fleet, "coder", call)).not.toContain(TOKEN);
});

test("with no SDK, up gives the command that installs the tested version, and then finds a global install", async () => {
  const fleet = await prepareFleet({ workers: [{ id: "coder", engine: "claude_sdk" }] });
  const global = join(fleet.home, "lib", "node_modules");
  cpSync(join(checkout, "dist"), join(global, "orchestrator", "dist"), { recursive: true });
  const up = async () => (await fleet.exec(userNode, [join(global, "orchestrator/dist/cli.cjs"), "up"]).result).stderr;
  expect(await up()).toContain(`npm install -g @anthropic-ai/claude-agent-sdk@${SDK_VERSION}`);
  const sdk = join(global, "@anthropic-ai", "claude-agent-sdk");
  fleet.write(join(sdk, "package.json"), '{"version":"0.3.99"}');
  fleet.write(join(`${sdk}-${process.platform}-${process.arch}`, "package.json"), "{}");
  expect(await up()).toContain("0.3.99 is too old");
  const { devDependencies } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
  expect(devDependencies["@anthropic-ai/claude-agent-sdk"]).toBe(SDK_VERSION);
});

test("chat answers once, runs --model on Pi, fails at once in an outage, and in a terminal acts on a lane's reply", async () => {
  const fleet = await prepareFleet(({ origin }) => ({
    providers: { anthropic: { apiBase: origin, apiKey: "test-key" } },
    agents: { defaults: { engine: "claude_sdk" } },
    workers: ["coder"],
  }));
  const { server } = fleet;
  server.script = () => "Hello to you";
  expect(await fleet.ok("chat", "-m", "Hello")).toBe("Hello to you\n");
  await fleet.ok("chat", "-m", "Hello", "--model", "local/m");
  expect(server.requests.map(({ wire }) => wire)).toEqual(["anthropic", "openai"]);
  server.script = () => ({ status: 529 });
  expect(await fleet.run(["chat", "-m", "Hello"])).toMatchObject({ code: 1, stderr: expect.stringContaining("529") });

  server.script = (request) => {
    if (laneOf(request) === "coder") return "forty-two";
    if (request.last.text.includes("forty-two")) return "It is 42";
    return request.last.role === "tool" ? "Asked" : { tools: [handTo("coder", "How much?")] };
  };
  const terminal = await inTerminal(fleet, ["chat"]);
  await terminal.until("/help");
  await terminal.press("-l", "Ask coder");
  await terminal.until("Ask coder");
  await terminal.press("Enter");
  await terminal.until("It is 42");
  await terminal.press("C-d");
  await terminal.until("exit 0");
  expect(server.requests.filter(({ last }) => last.text.includes("forty-two"))).toHaveLength(1);
});
