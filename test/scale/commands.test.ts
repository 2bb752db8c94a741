import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { load } from "../../src/supervisor/setup/loading.ts";
import { prepareFleet, startFleet } from "../rig/index.ts";
import { checkout, userNode } from "../rig/paths.ts";
import { databaseOf, fillHistory } from "./history.ts";

test("reports shows the newest 200 and says so, and the others when asked", async () => {
  const fleet = await startFleet({ workers: [{ id: "a", autostart: false }] });
  fillHistory(databaseOf(fleet), ["a"], 250);
  const count = (text) => text.match(/^a /gm).length;
  const usual = await fleet.run(["reports"]);
  expect(count(usual.stdout)).toBe(200);
  expect(usual.stderr).toContain("the newest 200");
  expect(count(await fleet.ok("reports", "--since", "200d"))).toBe(250);
  expect(await fleet.json("reports")).toHaveLength(250);
});

test("a manifest is parsed again only if something that it depends on has changed", async () => {
  const fleet = await prepareFleet({ workers: ["a"] });
  const worker = (env, flags?) => load(fleet.root, env, undefined, flags).manifest.workers[0];
  const first = worker({ A: "1", B: "2" });
  expect(worker({ B: "2", A: "1" })).toBe(first);
  const second = worker({});
  expect(second).not.toBe(first);
  expect(worker({}, { a: { values: [] } })).not.toBe(second);
  fleet.writeManifest({ workers: ["b"] });
  expect(worker({}, { a: { values: [] } }).id).toBe("b");
});

test("the CLI never runs the bytecode of another source, even one of the same length", async () => {
  const fleet = await prepareFleet();
  for (const name of ["cli.cjs", "commands.cache"]) cpSync(join(checkout, "dist", name), join(fleet.root, name));
  const source = readFileSync(join(checkout, "dist", "commands.cjs"), "utf8");
  fleet.write("commands.cjs", source.replace("Runs a fleet", "Herd a flock"));
  expect(await fleet.exec(userNode, ["cli.cjs", "--help"]).ok()).toContain("Herd a flock");
});

test("the bundle that every command reads holds no schema library, which would double it", () => {
  expect(readFileSync(join(checkout, "dist", "commands.cjs"), "utf8").includes("ZodError")).toBe(false);
});
