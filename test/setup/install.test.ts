// These use npm's registry, or its cache, as a user's install does.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { startEnv } from "../rig/environment.ts";
import { type Fleet, prepareFleet } from "../rig/index.ts";
import { checkout, userNode } from "../rig/paths.ts";

const SLOW = { timeout: 600_000 };
const REACHES_REGISTRY = /^(npm_config_(registry|cafile|globalconfig)|NODE_EXTRA_CA_CERTS|(https?|no)_proxy)$/i;

/** Runs npm with the user's own settings and cache, though the fleet has another HOME. */
function npm(fleet: Fleet, args: string[], cwd?: string) {
  const home = startEnv.HOME ?? userInfo().homedir;
  const env = {
    ...Object.fromEntries(Object.entries(startEnv).filter(([name]) => REACHES_REGISTRY.test(name))),
    npm_config_userconfig: startEnv.npm_config_userconfig ?? join(home, ".npmrc"),
    npm_config_cache: startEnv.npm_config_cache ?? join(home, ".npm"),
    npm_config_prefer_offline: "true",
    npm_config_prefix: join(fleet.home, "global"),
  };
  return fleet.exec("npm", args, { cwd, env });
}

/** The engines' programs are most of an install's bytes, and nothing here runs them. */
function leaveOutEngines(file: string): void {
  const kept = (key: string, value: unknown) => (/claude-agent-sdk|@openai\/codex/.test(key) ? undefined : value);
  writeFileSync(file, `${JSON.stringify(JSON.parse(readFileSync(file, "utf8")), kept, 2)}\n`);
}

/** What a clone would hold if the work tree were committed now. */
async function cloneInto(fleet: Fleet, folder: string): Promise<string> {
  const listed = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: checkout,
    env: startEnv,
  });
  for (const file of listed.toString().split("\0")) {
    if (file && existsSync(join(checkout, file))) cpSync(join(checkout, file), join(folder, file));
  }
  for (const name of ["package.json", "package-lock.json"]) leaveOutEngines(join(folder, name));
  const commit = "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm clone";
  await fleet.exec("sh", ["-c", commit], { cwd: folder }).ok();
  return folder;
}

test("npm start alone brings up the example fleet in a fresh clone, and installs only once", SLOW, async () => {
  const fleet = await prepareFleet(undefined, { folder: "fresh clone" });
  await cloneInto(fleet, fleet.root);
  const first = await npm(fleet, ["start"]).result;
  expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining("Installing the npm packages") });
  expect((await fleet.status()).workers.map(({ id }) => id).sort()).toEqual(["lead", "researcher", "writer"]);

  const [hello, handOver] = first.stdout.match(/npx orchestrator send .*"/g) ?? [];
  expect(await fleet.exec("sh", ["-c", `${hello}`]).ok()).toMatch(/demo.*Hello/);
  expect(await fleet.exec("sh", ["-c", `${handOver}`]).ok()).toContain("writer answered");

  const second = await npm(fleet, ["start"]).result;
  expect(second).toMatchObject({ code: 0, stderr: expect.not.stringContaining("Installing") });
  expect(await fleet.exec("git", ["status", "--short"]).ok()).toBe("");
});

const SOURCES = {
  "npm pack": async (fleet: Fleet, clone: string) => {
    const [{ filename }] = JSON.parse(
      await npm(fleet, ["pack", "--json", "--pack-destination", fleet.home], clone).ok(),
    );
    return [join(fleet.home, filename)];
  },
  "a git URL": async (_fleet: Fleet, clone: string) => ["--install-links", `git+${pathToFileURL(clone)}`],
};

const CLIENT = `
import { Client } from "orchestrator";
const client = new Client(process.argv[2]);
const { workers } = await client.call("status", {});
console.log(workers.map((worker) => worker.id).join());
client.close();
// @ts-expect-error A message needs its text.
export const wrong = () => client.call("send", { to: ["coder"] });
`;

test.for(Object.entries(SOURCES))("installed from %s, the CLI and the typed client work", SLOW, async ([, source]) => {
  const fleet = await prepareFleet();
  const clone = await cloneInto(fleet, join(fleet.home, "clone"));
  await npm(fleet, ["install", "--global", ...(await source(fleet, clone))]).ok();
  rmSync(clone, { recursive: true });

  const global = join(fleet.home, "global");
  const env = { PATH: `${global}/bin:${dirname(userNode)}:${fleet.env.PATH}` };
  const installed = (...args: string[]) => fleet.exec(join(global, "bin/orchestrator"), args, { env }).ok();
  await fleet.exec("git", ["init", "-q"]).ok();
  await installed("init");
  await installed("doctor");
  await installed("up");
  expect(await installed("send", "coder", "--wait", "Is anybody there?")).toContain("Is anybody there?");

  // Beside the global node_modules, the package is found by its name.
  const script = fleet.write(join(global, "lib/client.mjs"), CLIENT);
  expect(await fleet.exec(userNode, [script, fleet.root]).ok()).toBe("coder\n");
  const types = ["--types", "node", "--typeRoots", join(checkout, "node_modules/@types")];
  const strict = ["--noEmit", "--strict", "--checkJs", "--allowJs", "--module", "nodenext", ...types];
  await fleet.exec(join(checkout, "node_modules/.bin/tsc"), [...strict, script]).ok();

  await installed("down");
  expect(fleet.processes()).toEqual([]);
});

test("the lock file names no registry", () => {
  const { packages } = JSON.parse(readFileSync(join(checkout, "package-lock.json"), "utf8"));
  expect(Object.keys(packages).filter((path) => packages[path].resolved)).toEqual([]);
});
