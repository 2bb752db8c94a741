// What the maintenance program can be asked to do.
import type { Code } from "../system/failure.ts";
import { backUp } from "./backup.ts";
import { checkDatabase, copyIfPossible, makeCopy } from "./database.ts";
import { replaceState, stage } from "./restore.ts";
import { inventory, wipe } from "./wipe.ts";

export const jobs = { checkDatabase, makeCopy, copyIfPossible, backUp, stage, replaceState, inventory, wipe };

export type Jobs = typeof jobs;

export type Answer = { result?: unknown } | { error: string; code: Code; damaged: boolean };
