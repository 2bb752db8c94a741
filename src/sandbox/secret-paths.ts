// The one list of paths that no confined agent may see, whoever reads on its behalf.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Environment, Worker } from "../manifest/types.ts";
import { isWithin } from "../policy/paths.ts";
import { readAddress } from "../protocol/address.ts";
import { errnoOf } from "../system/failure.ts";
import { controlFolder, manifestPath, secretsPath } from "../system/project.ts";
import { replaceFile } from "../system/replace-file.ts";
import { lastStateFolder } from "../system/state-files.ts";
import { followOrKeep } from "./links.ts";
import { loginsOf } from "./logins.ts";

/** Where a Codex app-server really listens, whatever path it is given. It runs commands for whoever connects. */
export const codexSockets = (): string => `/tmp/codex-daemon-${process.getuid?.()}`;

/** Names the logins of every environment that the fleet has had since it came up. It holds paths, and no key. */
export const loginRecordPath = (root: string): string => join(controlFolder(root), "logins.json");

function recordedLogins(root: string): string[] {
  try {
    return JSON.parse(readFileSync(loginRecordPath(root), "utf8"));
  } catch (error) {
    if (errnoOf(error) === "ENOENT" || error instanceof SyntaxError) return [];
    throw error;
  }
}

/**
 * Makes these logins secret in every process of the fleet, since each knows only its own environment.
 * Earlier ones stay: a lane that was started with them may still run.
 */
export function recordLogins(root: string, env: Environment, agents: Pick<Worker, "cwd" | "env">[]): void {
  const known = recordedLogins(root);
  const ofAgents = agents.flatMap((agent) => loginsOf({ ...env, ...agent.env }, agent.cwd));
  const all = new Set([...known, ...loginsOf(process.env, root), ...loginsOf(env, root), ...ofAgents]);
  if (all.size > known.length) replaceFile(loginRecordPath(root), JSON.stringify([...all]));
}

/** As they are named, so any may be a symlink. `cwd` is the agent's. Ask each time, since the list grows. */
export function secretPaths(root: string, cwd = root): string[] {
  const uid = process.getuid?.();
  const socket = readAddress(root)?.socket;
  const own = join(root, ".pi");
  const all = [
    // What is in `.pi` is named too, since a symlink there may lead out of it.
    ...[own, manifestPath(root), secretsPath(root), controlFolder(root), join(own, lastStateFolder(root) ?? "")],
    ...loginsOf(process.env, cwd),
    ...recordedLogins(root),
    // A socket answers even through a read-only mount, and these would run commands for whoever asks.
    ...(socket ? [join(socket, "..", "..", "..")] : []),
    ...[`/tmp/orchestrator-${uid}`, join(process.env.TMUX_TMPDIR ?? "/tmp", `tmux-${uid}`), codexSockets()],
    // It shows the environment of each process.
    "/proc",
  ];
  return [...new Set(all)];
}

/** The one part of the project's `.pi` that agents may read. */
export const sharedSkills = (root: string): string => join(root, ".pi", "skills");

/** For a reader that has no agent's rules to go by. `real` has no symlink in it. */
export const isSecret = (root: string, real: string): boolean =>
  // Where a symlink in the place of the skills leads is not spared.
  !isWithin(real, sharedSkills(followOrKeep(root).real)) &&
  secretPaths(root).some((path) => isWithin(real, followOrKeep(path).real));
