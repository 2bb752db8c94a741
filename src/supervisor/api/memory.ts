import type { memoryParams } from "../../protocol/memory-methods.ts";
import type { MemoryActions } from "../../tools/memory.ts";
import type { Supervisor } from "../supervisor.ts";
import type { Caller } from "./agent.ts";
import type { Methods } from "./person.ts";

export const memoryMethods = (_supervisor: Supervisor): Methods<keyof typeof memoryParams> => ({});

export const memoryActions = (_supervisor: Supervisor, _caller: Caller): MemoryActions => ({});
