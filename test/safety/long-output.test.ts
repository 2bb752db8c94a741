// What is too long to show is bounded, is kept in the state folder, and can be read by the lane, on every engine.
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { claude, codex, pi } from "../engines/conformance-recipes.ts";
import { sharedFleet } from "../fleet/helpers.ts";
import { poll } from "../rig/index.ts";
import { startSite } from "../web/stand-ins.ts";
import { exists, read, sh, use, write } from "./helpers.ts";

const MIB = 1024 * 1024;
const SERVER = readFileSync(join(import.meta.dirname, "../web/mcp-server.mjs"), "utf8");
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const recipes = { pi, claude, codex };
const site = await startSite();
const fleet = await sharedFleet(
  (server) => ({
    providers: { ...claude.providers(server, "test-key"), ...pi.providers(server, "test-key") },
    workers: [
      ...Object.entries(recipes).map(([id, { settings }]) => ({ id, ...settings })),
      { id: "free", restrictToWorkspace: false, autostart: false },
    ],
    tools: {
      web: { allowHosts: [site.host] },
      mcp: { servers: { own: { command: "node", args: ["--input-type=module", "-e", SERVER] } } },
    },
  }),
  // Longer than the path of a socket may be.
  { folder: `${"a-long-way-down/".repeat(4)}project` },
);
beforeAll(() => {
  fleet.write(join(fleet.piFolder, "settings.json"), JSON.stringify({ defaultTools: ["+codemode"] }));
  return fleet.ok("up");
});
afterAll(site.close);

const privateOf = (lane, name) => join(fleet.root, ".pi/clawas/lanes", lane, "private", name);
const namesIn = (folder) => (existsSync(folder) ? readdirSync(folder) : []);
const savedBy = (lane) => namesIn(privateOf(lane, "output")).map((name) => join(privateOf(lane, "output"), name));
const strays = () =>
  namesIn(fleet.env.TMPDIR).filter((name) => !/^(orchestrator-\d+|node-compile-cache|jiti)$/.test(name));
const pathIn = (text) => /(?:Full output|were kept): ([^\s\]]+)/.exec(text)?.[1];
const run = (lane, command) => use(fleet, lane, sh(command));

describe.each(Object.keys(recipes))("on %s", (lane) => {
  test("of 50 MB, the start and the end are kept where the lane can read them and not change them", async () => {
    const told = await run(lane, "echo first; yes 'a line of output' | head -c 50000000; echo; echo last");
    expect(told).toMatch(/last\s+\[Showing the end, \d+ lines. Only the first and last 5 MB of 50000012 bytes were/);
    expect(strays()).toEqual([]);
    const path = pathIn(told);
    expect(await use(fleet, lane, { name: "read", args: { path, limit: 1 } })).toMatch(/^first\n/);
    expect(await run(lane, `tail -1 ${path}; grep left ${path}; ln -sf /x ${path} 2>/dev/null || echo safe`)).toBe(
      `last\n[... ${50_000_012 - 10 * MIB} bytes left out ...]\nsafe`,
    );
    expect(await use(fleet, lane, write(path))).toMatch(/^Refused to write/);
    expect(savedBy(lane).map((file) => Math.round(statSync(file).size / MIB))).toEqual([10]);
  });

  test("the same output gives the same result, so that a turn which repeats it is noticed", async () => {
    expect(await run(lane, "seq 3000")).toBe(await run(lane, "seq 3000"));
  });

  test("a long result of an MCP server is kept there too", async () => {
    const long = fleet.write(`${lane}/long.txt`, "a line\n".repeat(20_000));
    const told = await use(fleet, lane, { name: "mcp__own__look", args: { path: long } });
    expect(strays()).toEqual([]);
    expect(await run(lane, `cmp ${long} ${pathIn(told)} && echo same`)).toBe("same");
  });
});

test("a command that never ends is bounded, and the oldest files make room", async () => {
  const told = await use(fleet, "pi", { name: "bash", args: { command: "seq 3000000; yes", timeout: 3 } });
  expect(told).toMatch(/Command timed out after 3 seconds/);
  expect(await run("pi", `head -1 ${pathIn(told)}`)).toBe("1");
  for (let round = 0; round < 5; round++) await run("pi", `seq ${round} 2000000`);
  expect(savedBy("pi").reduce((sum, file) => sum + statSync(file).size, 0)).toBeLessThanOrEqual(50 * MIB);
  expect(await use(fleet, "pi", read(pathIn(told)))).toContain("ENOENT");
  expect(strays()).toEqual([]);
});

test("a script gets more of a command's output than the model, and its own output and images are kept", async () => {
  const code = `const { output } = await tools.bash({ command: "seq 100000" }); text(output); image("data:image/png;base64,${PNG}");`;
  const told = await use(fleet, "pi", { name: "codemode", args: { code } });
  expect(strays()).toEqual([]);
  const [, image] = /Image saved to (\S+)/.exec(told) ?? [];
  expect(await run("pi", `grep -cx '[0-9][0-9]*' ${pathIn(told)}; base64 < ${image} | tr -d '\\n'`)).toBe(
    `100000\n${PNG}`,
  );
});

test("the user's ! command is bounded, and what !! prints is kept from the lane", async () => {
  const typed = async (text, awaited) => {
    await fleet.type("pi", text);
    await fleet.press("pi", "Enter");
    await fleet.untilScreen("pi", awaited);
  };
  await typed("!seq 3000000; echo still-$((1 + 1)); until [ -e go ]; do sleep 0.1; done", "still-2");
  expect(await fleet.worker("pi")).toMatchObject({ state: "working" });
  fleet.write("pi/go", "");
  await fleet.untilScreen("pi", "Outside the lane's sandbox");
  await fleet.until("pi", "idle");
  const before = savedBy("pi");
  await typed("!!seq 5000", "4999");
  await fleet.until("pi", "idle");
  expect([savedBy("pi"), namesIn(privateOf("pi", "user-output")).length, strays()]).toEqual([before, 1, []]);

  await run("pi", "true");
  const told = fleet.server.requests[0].messages.findLast(({ text }) => text.startsWith("Ran `seq")).text;
  expect(await run("pi", `head -1 ${pathIn(told)}; tail -1 ${pathIn(told)}`)).toBe("1\nstill-2");
});

test("a pasted image moves to where the lane can read it", async () => {
  const pasted = fleet.write(join(fleet.env.TMPDIR, `pi-clipboard-${randomUUID()}.png`), "pixels");
  await fleet.type("pi", `see ${pasted}`);
  await fleet.press("pi", "Enter");
  const { last } = await fleet.server.request(({ last }) => last.text.startsWith("see "));
  expect(strays()).toEqual([]);
  expect(await run("pi", `cat ${last.text.slice(4)}`)).toBe("pixels");
});

test("a killed lane's browser leaves nothing, once the lane is back", async () => {
  expect(await use(fleet, "pi", { name: "browser", args: { action: "navigate", url: site.form } })).toMatch(/^Title/);
  expect([strays(), namesIn(privateOf("pi", "scratch")).length]).toEqual([[], 1]);
  process.kill((await fleet.worker("pi")).pid, "SIGKILL");
  await poll(
    () => "the profile to go",
    () => namesIn(privateOf("pi", "scratch")).length === 0,
  );
  expect(strays()).toEqual([]);
});

test("even an unconfined lane's symlink does not lead our writes elsewhere", async () => {
  expect(pathIn(await run("free", "seq 3000"))).toBe(savedBy("free")[0]);
  const elsewhere = join(fleet.home, "elsewhere");
  mkdirSync(elsewhere);
  rmSync(privateOf("free", "output"), { recursive: true });
  symlinkSync(elsewhere, privateOf("free", "output"));
  expect(await run("free", "seq 3000")).toContain("could not be saved");
  expect(namesIn(elsewhere)).toEqual([]);
});

test("clean removes it all", async () => {
  await fleet.ok("down");
  await fleet.ok("clean", "--full", "--yes");
  expect([exists(fleet, ".pi/clawas"), strays()]).toEqual([false, []]);
});
