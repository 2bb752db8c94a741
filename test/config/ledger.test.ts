import { appendFileSync, mkdirSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { madeIn, recordMade } from "../../src/system/ledger.ts";
import { controlFolder } from "../../src/system/project.ts";
import { project } from "./project.ts";

test("lists what is left of what was made, contents first, and stays out of git", () => {
  const { root, git } = project({ "d/same": "1", "d/edited": "1", gone: "1", swapped: "1" });
  git("init");
  recordMade(root, [join(root, "d"), "d/same", "d/edited", "gone", "swapped"]);
  writeFileSync(join(root, "d/edited"), "2");
  for (const name of ["gone", "swapped"]) rmSync(join(root, name));
  mkdirSync(join(root, "swapped"));
  expect(madeIn(root)).toEqual([
    { path: join(root, "d/same"), kind: "file", edited: false },
    { path: join(root, "d/edited"), kind: "file", edited: true },
    { path: join(root, "d"), kind: "folder", edited: false },
  ]);
  expect(statSync(controlFolder(root)).mode & 0o777).toBe(0o700);
  expect(git("status", "--short")).toBe("?? d/\n");
});

test("never leads out of the project, whatever the ledger says", () => {
  const { root } = project({ "d/file": "1", "../outside/file": "1", kept: "1" });
  recordMade(root, ["d", "d/file", "../outside/file", root]);
  renameSync(join(root, "d"), join(root, "../moved"));
  symlinkSync("../moved", join(root, "d"));
  appendFileSync(join(controlFolder(root), "made.jsonl"), '["../outside","folder"]\n["cut sho');
  recordMade(root, ["kept"]);
  expect(madeIn(root).map(({ path }) => path)).toEqual([join(root, "kept")]);
});
