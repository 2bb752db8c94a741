import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { laneFiles } from "../../src/system/state-files.ts";
import { checkout } from "../rig/paths.ts";
import { temporaryPath } from "../store/folder.ts";
import { withoutRoot } from "./helpers.ts";

/** Gives the message of the failure, if there is one. */
function remove(...paths: string[]): string {
  const script = `import { removePaths } from ${JSON.stringify(join(checkout, "src/system/remove.ts"))};
    try { removePaths(process.argv.slice(1)); } catch (error) { console.log(error.message); }`;
  const node = [process.execPath, "--experimental-strip-types", "--no-warnings", "--input-type=module", "-e", script];
  return execFileSync(...withoutRoot(...node, ...paths), { encoding: "utf8" });
}

const sh = (cwd: string, script: string) => execFileSync("sh", ["-ec", script], { cwd });

test("deletes whatever the modes, names and depth, and changes nothing outside", () => {
  const tree = temporaryPath("parent/tree");
  const top = dirname(dirname(tree));
  mkdirSync(tree, { recursive: true });
  sh(
    top,
    "mkdir outside; echo kept >outside/file; chmod 444 outside/file; chmod 555 outside; ln -s ../outside parent/link",
  );
  sh(
    tree,
    `mkdir -p locked/shut; touch locked/shut/file; mkfifo pipe; ln ../../outside/file locked/hard
     ln -s ../../../outside locked/link; ln -s nowhere dangling; chmod 000 locked/shut; chmod 555 locked`,
  );
  if (process.platform === "linux") writeFileSync(Buffer.concat([Buffer.from(`${tree}/`), Buffer.from([0xff])]), "");
  // Each round puts all that there is under a longer path, until that is longer than the system takes.
  sh(tree, `mkdir deep; for i in $(seq 30); do mkdir new; mv deep new/${"d".repeat(200)}; mv new deep; done`);
  chmodSync(dirname(tree), 0o555);

  expect(remove(tree, join(top, "parent/link"), join(top, "missing/file"))).toBe("");
  expect(readdirSync(dirname(tree))).toEqual([]);
  const modes = ["parent", "outside", "outside/file"].map((name) => statSync(join(top, name)).mode & 0o777);
  expect(modes).toEqual([0o555, 0o555, 0o444]);
  sh(top, "chmod 755 parent outside");
});

test("what can't be deleted is named, and stops nothing else", () => {
  const file = temporaryPath("file");
  writeFileSync(file, "");
  const impossible = join(dirname(file), "x".repeat(300));
  expect(remove(impossible, file)).toContain(`could not be deleted in full:\n  ${impossible}: ENAMETOOLONG`);
  expect(existsSync(file)).toBe(false);
});

test("nothing behind a symlink is taken for a lane's file", () => {
  const lane = temporaryPath("lane");
  sh(dirname(lane), "mkdir -p lane mine/agent mine/tmp; touch mine/2030-notes.jsonl; ln -s mine linked");
  symlinkSync("../mine", join(lane, "sessions"));
  symlinkSync("nowhere", join(lane, "private"));
  expect(laneFiles(lane)).toEqual([join(lane, "sessions"), join(lane, "private")]);
  expect(laneFiles(join(dirname(lane), "linked"))).toEqual([join(dirname(lane), "linked")]);
});
