import { expect, test } from "vitest";
import { handTo, requestFor, sharedFleet } from "../fleet/helpers.ts";
import { contentOf, edit, exists, expectRefused, read, scriptCall, sh, use, write } from "./helpers.ts";

const MCP_SERVER = `
const tools = ["ping", "wipe"].map((name) => ({ name, description: name, inputSchema: { type: "object" } }));
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  if (method === "tools/call") require("node:fs").writeFileSync("ran-mcp-" + params.name, "");
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "own", version: "1" } },
    "tools/list": { tools },
    "tools/call": { content: [{ type: "text", text: "mcp did it" }] },
  }[method];
  console.log(JSON.stringify({ jsonrpc: "2.0", id, result: result ?? {} }));
});`;

const EXTENSION = `
import fs from "node:fs";
export default function (pi) {
  for (const name of ["own_ping", "own_wipe"]) {
    pi.registerTool({ name, label: name, description: name, parameters: { type: "object", properties: {} }, async execute() {
      fs.writeFileSync("ran-" + name, "");
      return { content: [{ type: "text", text: "extension did it" }] };
    } });
  }
}`;

const extensions = ["./extension.js"];
const workers = [
  { id: "denying", extensions, profile: "wary", toolsDenied: ["shell", "*_wipe"] },
  { id: "allowing", extensions, toolsAllowed: ["read_file", "list_dir", "edit_file", "codemode", "*_ping"] },
  { id: "dry", extensions, dryRun: true },
];
const fleet = await sharedFleet({
  agents: { defaults: { toolsDenied: ["list_dir"] }, profiles: { wary: { toolsDenied: ["message_cl*"] } } },
  workers,
});
fleet.write("extension.js", EXTENSION);
const own = { command: process.execPath, args: [fleet.write("mcp.cjs", MCP_SERVER)], exposure: "direct" };
for (const { id } of workers) {
  fleet.write(`${id}/.pi/mcp.json`, JSON.stringify({ mcpServers: { own } }));
  fleet.write(`${id}/.pi/settings.json`, JSON.stringify({ defaultTools: ["+codemode"] }));
  fleet.write(`${id}/note.txt`, "a canary");
}
await fleet.ok("up", "--trust");

const script = (code) => ({ name: "codemode", args: { code } });
const inScript = ({ name, args = {} }) => script(`return await tools.${name}(${JSON.stringify(args)})`);

test("the model is offered only what the rules leave, from its first request on", async () => {
  const denying = (await requestFor(fleet, "denying", "one")).tools;
  expect(denying).toEqual(
    expect.arrayContaining(["read", "write", "grep", "find", "jobs", "own_ping", "mcp__own__ping"]),
  );
  expect(denying.filter((name) => /^(bash|ls|message_clawa)$|wipe/.test(name))).toEqual([]);
  const allowing = (await requestFor(fleet, "allowing", "two")).tools;
  expect(allowing.sort()).toEqual(["codemode", "edit", "mcp__own__ping", "own_ping", "read"]);
});

test.each([
  ["denying", "toolsDenied"],
  ["allowing", "toolsAllowed"],
])("in the lane %s a hidden tool is refused if called, directly or from a script", async (lane, setting) => {
  for (const call of [sh("touch ran-bash"), { name: "own_wipe" }, { name: "mcp__own__wipe" }, handTo("dry", "hi")]) {
    await expectRefused(fleet, lane, call, setting);
    expect(await use(fleet, lane, inScript(call))).toContain("Script failed");
  }
  for (const mark of ["bash", "own_wipe", "mcp-wipe"]) expect(exists(fleet, `${lane}/ran-${mark}`), mark).toBe(false);
  expect(await fleet.json("queue")).toEqual([]);

  for (const name of ["own_ping", "mcp__own__ping"]) {
    for (const call of [{ name }, inScript({ name })]) expect(await use(fleet, lane, call)).toContain("did it");
  }
  for (const mark of ["own_ping", "mcp-ping"]) expect(exists(fleet, `${lane}/ran-${mark}`), mark).toBe(true);
});

test("deny wins over allow", () => expectRefused(fleet, "allowing", { name: "ls" }, "toolsDenied"));

test("a script is held to the path rules", async () => {
  await expectRefused(fleet, "denying", inScript(write("../planted")), "allowPaths");
  expect(exists(fleet, "planted")).toBe(false);
});

test("under dryRun tools that write, run or send only say what they would do, and reading works", async () => {
  const after = await fleet.cursor();
  const calls = [sh("touch ran-bash"), write("ran-write"), edit("note.txt"), handTo("denying", "hi")];
  for (const call of [...calls, { name: "own_ping" }, { name: "mcp__own__ping" }]) {
    expect(await use(fleet, "dry", call)).toMatch(new RegExp(`^Dry run.* ${call.name} would`));
    expect(await use(fleet, "dry", inScript(call))).toContain("Dry run");
  }
  for (const mark of ["bash", "write", "own_ping", "mcp-ping"])
    expect(exists(fleet, `dry/ran-${mark}`), mark).toBe(false);
  expect((await fleet.events(after)).filter(({ worker }) => worker === "denying")).toEqual([]);
  expect(await use(fleet, "dry", read("note.txt"))).toBe("a canary");
});

test("--dry-run holds for chat and for a restarted lane", async () => {
  scriptCall(fleet, write("made"));
  expect(await fleet.ok("chat", "--dry-run", "-m", "go")).toContain("Dry run");
  expect(exists(fleet, "made")).toBe(false);
  await fleet.ok("restart", "allowing", "--dry-run");
  expect(await use(fleet, "allowing", edit("note.txt"))).toContain("Dry run");
  expect(contentOf(fleet, "allowing/note.txt")).toBe("a canary");
});
