import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openShell } from "../cli/shells.ts";
import { prepareFleet } from "../rig/index.ts";
import { contentOf, program } from "./helpers.ts";

/** A project in which each way to run code leaves its name in the file `ran`. */
async function clone() {
  const fleet = await prepareFleet();
  const ran = join(fleet.root, "ran");
  const mark = (name) => `process.getBuiltinModule?.("node:fs").appendFileSync(${JSON.stringify(ran)}, "${name}\\n");`;
  const extension = (name) => `${mark(name)}\nexport default function () {}\n`;
  const NODE_OPTIONS = `--require ${fleet.write("preload.cjs", mark("env"))}`;
  fleet.write("extension.js", extension("extensions"));
  for (const folder of [".", "coder"]) {
    fleet.write(`${folder}/.pi/extensions/own.js`, extension("folder"));
    const mcpServers = { own: { command: program(fleet, "server", `echo mcp >> ${ran}`) } };
    fleet.write(`${folder}/.pi/mcp.json`, JSON.stringify({ mcpServers }));
  }
  fleet.writeManifest({
    workers: [
      { id: "coder", extensions: ["./extension.js"] },
      { id: "other", model: "sonnet", autostart: false, env: { NODE_OPTIONS } },
    ],
  });
  fleet.write(".pi/claw.env", `NODE_OPTIONS=--require ${fleet.write("secrets.cjs", mark("claw.env"))}\n`);
  return fleet;
}

test("looking at a cloned project runs none of its code, and leaves nothing in it", async () => {
  const fleet = await clone();
  const files = () => readdirSync(fleet.root, { recursive: true }).sort();
  const before = files();
  const commands = [
    "status",
    "config check",
    "config show",
    "config show other",
    "completion bash",
    "logs",
    "approvals",
    "send coder hi",
  ];
  for (const command of commands) {
    await fleet.run(command.split(" "));
    expect(contentOf(fleet, "ran"), command).toBeUndefined();
  }
  const complete = await openShell(fleet, "bash");
  expect(await complete("send cod")).toBe("send coder");
  expect(files()).toEqual(before);
});

test("doctor runs none of it either", async () => {
  const fleet = await clone();
  expect((await fleet.run(["doctor"])).stdout).toContain("coder");
  expect(contentOf(fleet, "ran")).toBeUndefined();
});

test("up runs what the manifest names, and what is in a worker's folder only once that is trusted", async () => {
  const fleet = await clone();
  await fleet.ok("up");
  expect(contentOf(fleet, "ran")).toContain("extensions");
  expect(contentOf(fleet, "ran")).not.toMatch(/folder|mcp/);
  await fleet.ok("down");
  await fleet.ok("up", "--trust");
  expect(contentOf(fleet, "ran")).toContain("folder");
});
