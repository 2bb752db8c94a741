import type { ModelChoice, Worker } from "./types.ts";

/** Every model that a worker may call, its usual one first. */
export const modelsOf = (
  worker: Pick<Worker, "model" | "modelFallbacks" | "imageModels" | "tiers" | "consolidationModel">,
): ModelChoice[] => [
  worker.model,
  ...worker.modelFallbacks,
  ...worker.imageModels,
  ...Object.values(worker.tiers ?? {}),
  ...(worker.consolidationModel ? [worker.consolidationModel] : []),
];
