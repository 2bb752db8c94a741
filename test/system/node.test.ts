import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Env } from "../rig/command.ts";
import { poll, prepareFleet } from "../rig/index.ts";
import { checkout } from "../rig/paths.ts";

const FIND_AS_VERSION = `
  Object.defineProperty(process.versions, "node", { value: process.argv[1] });
  try {
    console.log(require(${JSON.stringify(join(checkout, "dist/find-node.cjs"))}).findNode());
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }`;

/** Records its arguments, makes the prefix's `bin/node`, and then runs $THEN. */
const MICROMAMBA = `#!/bin/sh
[ "$1" = --version ] && exit
PATH=/usr/bin:/bin
echo "$*" >> calls
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" && touch "$2/bin/node"
eval "$THEN"
`;

async function machine({ micromamba = true } = {}) {
  const fleet = await prepareFleet();
  const program = (name: string, text: string) => {
    const path = fleet.write(`bin/${name}`, text);
    chmodSync(path, 0o755);
    return path;
  };
  if (micromamba) program("micromamba", MICROMAMBA);
  const cache = join(fleet.home, ".cache", "orchestrator");
  return {
    fleet,
    program,
    cache,
    cached: join(cache, "node-24", "bin", "node"),
    calls: () => readFileSync(join(fleet.root, "calls"), "utf8").trim().split("\n"),
    find: (version: string, env: Env = {}) =>
      fleet.exec(process.execPath, ["-e", FIND_AS_VERSION, version], {
        env: { PATH: join(fleet.root, "bin"), ORCHESTRATOR_NODE: undefined, ...env },
      }),
  };
}

test.each(["22.19.0", "23.0.0", "100.1.0"])("Node %s is used as it is", async (version) => {
  const { find } = await machine();
  expect(await find(version, { ORCHESTRATOR_NODE: "/nowhere" }).ok()).toBe(`${process.execPath}\n`);
});

test("an old Node takes ORCHESTRATOR_NODE, and makes it absolute", async () => {
  const { fleet, find } = await machine();
  symlinkSync(process.execPath, join(fleet.root, "bin", "newer"));
  for (const ORCHESTRATOR_NODE of [process.execPath, "newer", "bin/newer"]) {
    expect(await find("22.18.0", { ORCHESTRATOR_NODE }).ok()).toBe(`${process.execPath}\n`);
  }
});

test("an ORCHESTRATOR_NODE that is old or is no Node is refused, and nothing is installed", async () => {
  const { find, program, cache } = await machine();
  const old = await find("20.19.0", { ORCHESTRATOR_NODE: program("old", "#!/bin/sh\necho v22.9.0") }).result;
  expect(old).toMatchObject({ code: 1, stderr: expect.stringMatching(/^ORCHESTRATOR_NODE.*is Node 22\.9\.0.*\n$/) });
  const missing = await find("20.19.0", { ORCHESTRATOR_NODE: "/nowhere" }).result;
  expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining("does not run as Node") });
  expect(existsSync(cache)).toBe(false);
});

test("with no micromamba, one line says what to install", async () => {
  const { find } = await machine({ micromamba: false });
  expect((await find("20.19.0").result).stderr).toMatch(
    /^Node 20\.19\.0 is too old.*Install Node 22\.19 or newer.*\n$/,
  );
});

test("ten at once install once, from conda-forge alone", async () => {
  const { find, calls, cache, cached } = await machine();
  const results = await Promise.all(Array.from({ length: 10 }, () => find("20.19.0", { THEN: "sleep 1" }).result));
  expect(results.map(({ stdout }) => stdout)).toEqual(Array(10).fill(`${cached}\n`));
  expect(results.map(({ stderr }) => stderr).join("")).toMatch(/^[^\n]*installing conda-forge's nodejs=24[^\n]*\n$/);
  expect(calls()).toEqual([expect.stringMatching(/--override-channels --channel conda-forge nodejs=24$/)]);
  expect(readdirSync(cache)).toEqual(["node-24"]);
  expect(await find("20.19.0", { PATH: "" }).result).toEqual({ code: 0, stdout: `${cached}\n`, stderr: "" });
});

test("an install that was cut off is not used, and the next one clears it away", async () => {
  const { fleet, find, calls, cache, cached } = await machine();
  find("20.19.0", { THEN: "touch halfway; sleep 60" });
  await poll(
    () => "the install to begin",
    () => existsSync(join(fleet.root, "halfway")),
  );
  await fleet.killAll();
  expect(existsSync(cached)).toBe(false);
  expect(await find("20.19.0").ok()).toBe(`${cached}\n`);
  expect(calls()).toHaveLength(2);
  expect(readdirSync(cache)).toEqual(["node-24"]);
});

test("a failed install gives micromamba's reason and leaves nothing", async () => {
  const { find, cache } = await machine();
  const { code, stderr } = await find("20.19.0", { THEN: "echo no network >&2; exit 1" }).result;
  expect(code).toBe(1);
  expect(stderr).toContain("could not install nodejs=24 (no network)");
  expect(readdirSync(cache)).toEqual([]);
});

test("XDG_CACHE_HOME moves the cache, and a prefix with no Node in it is replaced", async () => {
  const { fleet, find } = await machine();
  const prefix = join(fleet.root, "my cache", "orchestrator", "node-24");
  mkdirSync(join(prefix, "lib"), { recursive: true });
  expect(await find("20.19.0", { XDG_CACHE_HOME: join(fleet.root, "my cache") }).ok()).toBe(`${prefix}/bin/node\n`);
  expect(readdirSync(prefix)).toEqual(["bin"]);
});
