import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { text } from "node:stream/consumers";
import { excerpt } from "../system/text.ts";
import { ISOLATION } from "./bubblewrap.ts";
import { findProgram } from "./programs.ts";

export type Probe = { program: string; problem?: undefined } | { program?: undefined; problem: string };

const NAMESPACES =
  "The system must allow user namespaces. On Ubuntu 24.04, give bwrap an AppArmor profile with `userns,`, or run " +
  "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. Start Docker with --security-opt seccomp=unconfined " +
  "--security-opt apparmor=unconfined --security-opt systempaths=unconfined.";

/** Starts a real sandbox. Gives its program, or what is wrong and how to mend it. */
export async function probeSandbox(path: string | undefined): Promise<Probe> {
  const darwin = process.platform === "darwin";
  const program = darwin ? "/usr/bin/sandbox-exec" : findProgram("bwrap", path);
  if (!program) return { problem: "bubblewrap is not installed. Install it, as with `sudo apt install bubblewrap`." };
  const args = darwin
    ? ["-p", "(version 1)(allow default)", "/usr/bin/true"]
    : [...ISOLATION, "--ro-bind-fd", "3", "/", "--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":"];
  const root = openSync("/", "r");
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "pipe", root], env: {}, timeout: 10_000 });
  closeSync(root);
  const status = new Promise((resolve) => child.once("exit", resolve).once("error", resolve));
  const said = child.stderr ? await text(child.stderr) : "";
  if ((await status) === 0) return { program };
  const remedy = /Unknown option/.test(said) ? "Upgrade bubblewrap." : darwin ? "" : NAMESPACES;
  return { problem: `${program} does not work here (${excerpt(said, 200) || "it says nothing"}). ${remedy}`.trim() };
}
