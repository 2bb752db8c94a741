import type { CommandSpec } from "../../command.ts";

export const memoryCommands: CommandSpec[] = [];
