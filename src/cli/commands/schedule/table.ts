import type { CommandSpec } from "../../command.ts";

export const scheduleCommands: CommandSpec[] = [];
