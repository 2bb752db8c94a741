import type { Tool } from "./tool.ts";

export type ScheduleActions = object;

export const scheduleTools: Tool<ScheduleActions>[] = [];
