import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { claude, codex } from "../engines/conformance-recipes.ts";
import { handTo } from "../fleet/helpers.ts";
import { condaNode } from "../rig/conda-node.ts";
import { startEnv } from "../rig/environment.ts";
import { echo, prepareFleet } from "../rig/index.ts";
import { builtCli, checkout } from "../rig/paths.ts";

const readme = readFileSync(join(checkout, "README.md"), "utf8");

function nodeNamed(sentence: RegExp): string {
  const [, version] = sentence.exec(readme) ?? [];
  if (!version) throw new Error(`The README no longer says ${sentence}.`);
  return condaNode(version);
}

// CI fails without it, rather than pass with this left out.
const canFetchNode = startEnv.CI || !spawnSync("micromamba", ["--version"]).error;

test.runIf(canFetchNode)(
  "a fleet of every engine works on the oldest Nodes that the README names",
  { timeout: 600_000 },
  async () => {
    const forCommands = nodeNamed(/You need .*?Node (\d+\.\d+) or later/);
    const forLanes = nodeNamed(/Lanes run on Node (\d+\.\d+) or later/);
    const fleet = await prepareFleet(
      (server) => ({
        providers: claude.providers(server, "test-key"),
        workers: [
          { id: "lead", reportMode: "auto" },
          { id: "claude", ...claude.settings },
          { id: "codex", ...codex.settings },
          { id: "typed", engine: "command", command: ["cat"] },
        ],
      }),
      { env: { ORCHESTRATOR_NODE: forLanes } },
    );
    const json = async (...args: string[]) =>
      JSON.parse(await fleet.exec(forCommands, [builtCli, ...args, "--json"]).ok());
    fleet.server.script = (request) =>
      request.last.text === "Share it out"
        ? { tools: [handTo("claude", "one"), handTo("codex", "two")] }
        : echo(request);

    const { workers } = await json("up");

    const programOf = (pid: number) =>
      fleet
        .processes()
        .find((found) => found.pid === pid)
        ?.command.split(" ")[0];
    expect(workers.map(({ state }) => state)).toEqual(Array(4).fill("idle"));
    expect(programOf((await json("status")).supervisor.pid)).toBe(forLanes);
    await json("send", "lead", "Share it out", "--chain");
    await json("send", "typed", "hello", "--wait");
    expect((await json("queue", "--all")).map(({ state }) => state)).toEqual(Array(6).fill("done"));
    await json("memory", "add", "Tides follow the moon");
    await json("schedule", "add", "lead", "--every", "1d", "daily");
    await json("restore", (await json("backup")).file, "--yes");
    for (const view of [
      ["queue", "lead", "--all"],
      ["logs", "lead"],
      ["logs"],
      ["reports", "lead"],
      ["usage", "lead"],
      ["memory", "search", "moon"],
      ["schedule", "list"],
    ]) {
      expect(await json(...view), view.join(" ")).not.toEqual([]);
    }
    expect((await json("status", "--since", "1h")).since.tokens).toBeGreaterThan(0);
    expect((await fleet.client.call("timeline", {})).messages).toHaveLength(6);
    expect((await json("doctor")).checks).toContainEqual(expect.objectContaining({ name: "state", status: "ok" }));
    expect((await json("status")).notices).toEqual([]);
    await json("down");
  },
);
