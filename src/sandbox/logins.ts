// Where the agent programs keep the user's logins.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Environment } from "../manifest/types.ts";

const homeIn = (env: Environment): string => env.HOME ?? homedir();

/** Where the user's own Pi keeps its login, models and settings. */
export const userPiFolder = (env: Environment): string =>
  env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, homeIn(env)) || join(homeIn(env), ".pi", "agent");

/** A relative folder starts at `cwd`, where the program runs. */
export const codexLogin = (env: Environment, cwd = "."): string =>
  resolve(cwd, env.CODEX_HOME || join(homeIn(env), ".codex"), "auth.json");

export const claudeLogin = (env: Environment, cwd = "."): string =>
  resolve(cwd, env.CLAUDE_CONFIG_DIR || join(homeIn(env), ".claude"), ".credentials.json");

/** The logins that this environment names, and those in the usual places of its home, which may be in use as well. */
export const loginsOf = (env: Environment, cwd: string): string[] =>
  [env, { HOME: env.HOME }].flatMap((chosen: Environment) => [
    resolve(cwd, userPiFolder(chosen)),
    codexLogin(chosen, cwd),
    claudeLogin(chosen, cwd),
    // Claude keeps a Console account's key among its settings.
    resolve(cwd, chosen.CLAUDE_CONFIG_DIR || homeIn(chosen), ".claude.json"),
  ]);
