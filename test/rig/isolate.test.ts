import { execFileSync } from "node:child_process";
import { homedir } from "node:os";
import { expect, test } from "vitest";
import { project } from "../config/project.ts";
import { startEnv } from "./environment.ts";
import { prepareFleet } from "./index.ts";

test("git reads none of the machine's settings, wherever a test runs it", async () => {
  const fleet = await prepareFleet();
  // This variable moves /etc/gitconfig.
  const system = { GIT_CONFIG_SYSTEM: fleet.write("system", '[filter "lfs"]\nprocess = git-lfs filter-process\n') };
  const list = ["config", "--list"];
  expect(await fleet.exec("git", list, { env: system }).ok()).toBe("");
  expect(project({}, system).git(...list)).toBe("");
  expect(execFileSync("git", list, { cwd: "/", env: { ...process.env, ...system }, encoding: "utf8" })).toBe("");
});

test("a test has a home, a zone and variables of its own", () => {
  expect(homedir()).not.toBe(startEnv.HOME);
  expect(Intl.DateTimeFormat().resolvedOptions().timeZone).toBe("UTC");
  expect(Object.keys(process.env).filter((name) => /^npm_config|proxy$|key$|editor$/i.test(name))).toEqual([]);
});
