import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { loadManifest } from "../../src/manifest/index.ts";
import { Command, type Env } from "../rig/command.ts";
import { neutralEnv } from "../rig/environment.ts";
import { builtCli, userNode } from "../rig/paths.ts";

export const MANIFEST = ".pi/claw.jsonc";

/** An empty project beside a home folder. The paths of `files` start at the project. */
export function project(files: Record<string, string> = {}, variables: Env = {}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "init-")));
  onTestFinished(() => rmSync(base, { recursive: true }));
  const root = join(base, "my project");
  mkdirSync(root);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const env = { ...neutralEnv, HOME: join(base, "home"), ORCHESTRATOR_NODE: process.execPath, ...variables };
  return {
    root,
    cli: (...args: string[]) => new Command(userNode, [builtCli, ...args], { cwd: root, env }),
    git: (...args: string[]) => execFileSync("git", args, { cwd: root, env, encoding: "utf8", stdio: "pipe" }),
    read: (path: string) => readFileSync(join(root, path), "utf8"),
    workers: () => loadManifest(root, env).workers,
  };
}
