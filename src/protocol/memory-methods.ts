export const memoryParams = {};

export type MemoryResults = object;
