import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { startEnv } from "./environment.ts";

/** The path of conda-forge's Node of a version such as "22.19". It is fetched once, and kept beside the Node for lanes. */
export function condaNode(version: string): string {
  const prefix = join(
    startEnv.XDG_CACHE_HOME || join(startEnv.HOME ?? homedir(), ".cache"),
    "orchestrator",
    `node-${version}`,
  );
  const node = join(prefix, "bin", "node");
  if (existsSync(node)) return node;
  const partial = `${prefix}.partial-${process.pid}`;
  mkdirSync(dirname(prefix), { recursive: true });
  try {
    const place = ["--prefix", partial, "--relocate-prefix", prefix];
    const source = ["--override-channels", "--channel", "conda-forge", `nodejs=${version}`];
    execFileSync("micromamba", ["create", "--yes", "--quiet", ...place, ...source], { env: startEnv });
    if (!existsSync(node)) renameSync(partial, prefix);
    return node;
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}
