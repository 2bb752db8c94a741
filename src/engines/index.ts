import type { EngineName, Worker } from "../manifest/types.ts";
import { claudeEngine } from "./claude/index.ts";
import { codexEngine } from "./codex/index.ts";
import { commandEngine } from "./command/index.ts";
import type { Engine } from "./engine.ts";
import { piEngine } from "./pi/index.ts";
import { whyPathsUnconfined } from "./unconfined.ts";

const engines: Record<EngineName, Engine> = {
  pi: piEngine,
  claude_sdk: claudeEngine,
  codex: codexEngine,
  command: commandEngine,
};

export const engineOf = ({ engine }: Pick<Worker, "engine">): Engine => engines[engine];

/** Why the worker's commands are not held to its folder, if they are not. */
export const whyUnconfined = (worker: Worker): string | undefined =>
  engineOf(worker).unconfined?.(worker) ?? whyPathsUnconfined(worker);
