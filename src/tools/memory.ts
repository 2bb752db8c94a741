import type { Tool } from "./tool.ts";

export type MemoryActions = object;

export const memoryTools: Tool<MemoryActions>[] = [];
