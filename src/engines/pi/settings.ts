import type { Worker } from "../../manifest/types.ts";
import type { ToolboxSettings } from "../toolbox/settings.ts";

export const AS_THEY_ARE = [
  "model",
  "modelFallbacks",
  "imageModels",
  "tiers",
  "consolidationModel",
  "context",
  "thinking",
  "temperature",
  "enableSelfCorrection",
  "systemPromptFile",
  "extensions",
] as const;

/** These go through `finite`. */
export const LIMITS = [
  "maxTokens",
  "maxToolIterations",
  "maxRepeatedCalls",
  "fallbackCooldown",
  "outageTimeout",
  "stallTimeout",
] as const;

/** What a Pi lane is started with. */
export interface PiSettings
  extends ToolboxSettings,
    Pick<Worker, (typeof AS_THEY_ARE)[number] | (typeof LIMITS)[number]> {
  trusted: boolean;
  caching: boolean;
  /** A cost cap applies, so every model must have a price. */
  needsPrices: boolean;
}
