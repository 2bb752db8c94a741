import type { Worker } from "../../manifest/types.ts";

export const AS_THEY_ARE = [
  "cwd",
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
  "paths",
  "tools",
] as const;

/** JSON has no Infinity, so for these no limit is the largest safe integer. */
export const LIMITS = [
  "maxTokens",
  "maxToolIterations",
  "fallbackCooldown",
  "outageTimeout",
  "stallTimeout",
  "execTimeout",
  "approvalTimeout",
] as const;

/** What a Pi lane is started with. */
export interface PiSettings extends Pick<Worker, (typeof AS_THEY_ARE)[number] | (typeof LIMITS)[number]> {
  root: string;
  folder: string;
  sockets: string;
  secrets: { keys: string[]; ownVariables: string[] };
  trusted: boolean;
  withheldTools: string[];
  caching: boolean;
  /** A cost cap applies, so every model must have a price. */
  needsPrices: boolean;
}
