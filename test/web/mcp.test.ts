import { readFileSync } from "node:fs";
import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { afterAll, beforeAll, expect, test } from "vitest";
import { sharedFleet } from "../fleet/helpers.ts";
import { poll } from "../rig/index.ts";
import { exists, expectRefused, program, read, running, SECRET, sh, use } from "../safety/helpers.ts";
import { serve } from "./stand-ins.ts";

/** Pi would run a value that starts with `!`, and expand `$HOME`. */
const TOKEN = "!mcp-canary $HOME $$";
const SOURCE = readFileSync(join(import.meta.dirname, "mcp-server.mjs"), "utf8");

const remote = await serve(async ({ body }, response) => {
  const server = new McpServer({ name: "remote", version: "1" });
  for (const name of ["greet", "erase"])
    server.registerTool(name, {}, () => ({ content: [{ type: "text", text: name }] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(response.req, response, body ? JSON.parse(body) : undefined);
});
const fleet = await sharedFleet({}, { env: { NOTES: TOKEN, OPENAI_API_KEY: "model-canary" } });
const outside = fleet.write("../tools/server.mjs", SOURCE);
const inside = fleet.write("a/server.mjs", SOURCE);
const local = fleet.write("tools/server.mjs", SOURCE);
const secretFile = fleet.write("secret.txt", SECRET);
const env = { PASS: "${NOTES}" };

beforeAll(async () => {
  // The main agent can write there, which is no obstacle to a server that has no more than its lane.
  program(fleet, "bin/own-server", 'exec node "$@"');
  fleet.env.PATH = `${fleet.root}/bin:${fleet.env.PATH}`;
  const servers = {
    own: { command: "own-server", args: ["server.mjs"] },
    keyed: { command: "node", args: ["--input-type=module", "-e", SOURCE], env },
    free: { command: "node", args: [outside], sandbox: false },
    planted: { command: "node", args: [inside], sandbox: false },
    neighbours: { command: "node", args: [fleet.write("../shared/server.mjs", SOURCE)], sandbox: false },
    broken: { command: "node", args: ["-e", "throw new Error('Bad pass ' + process.env.PASS)"], env },
    local: { command: "node", args: ["tools/server.mjs"] },
    missing: { command: "no-such-server" },
    remote: { url: `${remote.origin}/mcp`, headers: { Authorization: "Bearer ${NOTES}" } },
  };
  const denied = Object.keys(servers).flatMap((name) => (name === "remote" ? [] : `mcp__${name}__*`));
  const workers = [
    { id: "a", toolsDenied: ["mcp__remote__erase"] },
    { id: "dry", dryRun: true, allowPaths: ["../shared"], toolsDenied: denied },
  ];
  fleet.writeManifest({ workers, tools: { mcp: { servers } } });
  await fleet.ok("up");
});
afterAll(remote.close);

const look = (server, args = {}) => use(fleet, "a", { name: `mcp__${server}__look`, args });

test("a server that fails to start is shown with its cause, and the lane goes on", async () => {
  const { detail } = await fleet.event(({ type, worker }) => type === "mcp" && worker === "a");
  expect(detail).toMatch(/missing: .*no-such-server is not on PATH/s);
  expect(detail).toMatch(
    /planted: .*runs outside the sandbox, and names .*server.mjs, which a restricted agent can write/s,
  );
  expect(detail).toMatch(/neighbours: .*names .*shared.server.mjs/s);
  expect(detail).toMatch(/broken: It ended with status 1.*Error: Bad pass \[hidden\]/s);
  expect(detail).toContain(
    `where there is no tools/server.mjs. The lane's sandbox does not show ${local}. Give its whole path, and add`,
  );
  await fleet.untilScreen("a", "no-such-server is not on PATH");
  expect((await fleet.run(["doctor"])).stdout).toMatch(/fault +web +MCP server missing can't start/);
});

test("a stdio server reaches what its lane does, unless the person lets it out", async () => {
  expect(await look("own")).toBe(join(fleet.root, "a"));
  expect(await look("own", { path: secretFile })).toBe("ENOENT");
  expect(await look("free", { path: secretFile })).toBe(SECRET);
  expect(await look("free")).toBe("/");
  // A long result is cut, and the file with all of it is one that the agent may read.
  const cut = await look("own", { path: fleet.write("a/long.txt", `first line\n${"a line\n".repeat(10_000)}`) });
  expect(cut.length).toBeLessThan(25_000);
  expect(await use(fleet, "a", read(/Full output: (\S+)/.exec(cut)[1]))).toMatch(/^first line/);
  await use(fleet, "a", sh("echo planted > ~/cache; echo planted > /tmp/cache"));
  for (const path of [join(fleet.home, "cache"), "/tmp/cache"]) expect(await look("keyed", { path })).toBe("ENOENT");
});

test("a secret arrives as it is, and only where it is meant for", async () => {
  expect(await use(fleet, "a", sh("env"))).not.toContain("canary");
  for (const server of ["own", "free"]) {
    for (const variable of ["NOTES", "OPENAI_API_KEY", "ORCHESTRATOR_MCP_SERVER"]) {
      expect(await look(server, { variable })).toBe(`${variable}=undefined`);
    }
  }
  expect(JSON.stringify([await fleet.events(), await running(fleet, fleet.root)])).not.toContain("mcp-canary");
  expect(await look("keyed", { variable: "PASS" })).toBe(`PASS=${TOKEN}`);
  expect(await look("keyed")).toBe("/");
  expect(remote.visits[0].headers.authorization).toBe(`Bearer ${TOKEN}`);
});

test("the tool rules and dryRun hold, and the servers end with the fleet", async () => {
  const call = (name) => ({ name: `mcp__remote__${name}`, args: {} });
  expect(await use(fleet, "a", call("greet"))).toBe("greet");
  await expectRefused(fleet, "a", call("erase"), "toolsDenied");
  expect(await use(fleet, "dry", call("erase"))).toMatch(/^Dry run/);
  expect(remote.visits.filter(({ body }) => body.includes("erase"))).toEqual([]);
  expect((await fleet.events()).filter(({ type, worker }) => type === "mcp" && worker === "dry")).toEqual([]);

  expect(await running(fleet, fleet.root)).toContainEqual(expect.stringContaining("server.mjs"));
  await fleet.ok("down");
  await poll(
    () => "the servers to end",
    async () => (await running(fleet, fleet.root)).length === 0,
  );
  await fleet.ok("wipe", "--yes");
  expect(exists(fleet, ".pi/clawas/lanes")).toBe(false);
});
