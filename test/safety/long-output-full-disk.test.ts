// A disk with room for the conversation, and none for a copy of long output.
import { readdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { claude, codex, pi } from "../engines/conformance-recipes.ts";
import { sharedFleet } from "../fleet/helpers.ts";
import { Disk } from "../rig/disk.ts";
import { sh, use } from "./helpers.ts";

const ROOM = 4 * 1024 * 1024;
const LINES = 700_000;
const SERVER = readFileSync(join(import.meta.dirname, "../web/mcp-server.mjs"), "utf8");
const recipes = { pi, claude, codex };

describe.runIf(process.platform === "linux")("a full disk costs only the copy", async () => {
  const fleet = await sharedFleet((server) => ({
    providers: { ...claude.providers(server, "test-key"), ...pi.providers(server, "test-key") },
    workers: Object.entries(recipes).map(([id, { settings }]) => ({ id, ...settings })),
    tools: { mcp: { servers: { own: { command: "node", args: ["--input-type=module", "-e", SERVER] } } } },
  }));
  const disk = await Disk.mount(fleet);
  beforeAll(async () => {
    fleet.write(join(fleet.piFolder, "settings.json"), JSON.stringify({ defaultTools: ["+codemode"] }));
    await disk.spawn("up").ok();
    for (const lane of Object.keys(recipes)) await use(fleet, lane, sh("true"));
  });
  afterAll(() => disk.close());

  const calls = {
    command: () => sh(`yes 'a line' | head -${LINES}`),
    "MCP server": (lane) => ({
      name: "mcp__own__look",
      args: { path: fleet.write(`${lane}/long.txt`, "a line\n".repeat(LINES)) },
    }),
    script: () => ({ name: "codemode", args: { code: `text("a line\\n".repeat(${LINES}))` } }),
  };
  const cases = Object.keys(recipes).flatMap((lane) => ["command", "MCP server"].map((source) => [source, lane]));

  test.each([...cases, ["script", "pi"]])("of the output of a %s on %s", async (source, lane) => {
    const { pid } = await fleet.worker(lane);
    const filler = join(disk.folder, "filler");
    disk.fill();
    truncateSync(filler, statSync(filler).size - ROOM);
    expect(await use(fleet, lane, calls[source](lane))).toMatch(/a line\n.*(not be saved|not save).*ENOSPC/s);
    const left = readdirSync(join(disk.folder, "lanes", lane, "private"), { recursive: true, encoding: "utf8" });
    expect(left.filter((path) => /^(output|scratch)\//.test(path))).toEqual([]);
    expect((await fleet.worker(lane)).pid).toBe(pid);
  });
});
