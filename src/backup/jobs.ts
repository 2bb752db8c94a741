// What the backup program can be asked to do.
import type { Code } from "../system/failure.ts";
import { backUp } from "./backup.ts";
import { checkDatabase, makeCopy } from "./database.ts";
import { replaceState, stage } from "./restore.ts";

export const jobs = { checkDatabase, makeCopy, backUp, stage, replaceState };

export type Jobs = typeof jobs;

export type Answer = { result?: unknown } | { error: string; code: Code; damaged: boolean };
