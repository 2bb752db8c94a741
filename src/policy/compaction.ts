import type { ContextSettings } from "../manifest/types.ts";

/** Pi's own figures. On a small window they would have it compact on every message, so there they are scaled down. */
const RESERVE_TOKENS = 16_384;
const KEEP_RECENT_TOKENS = 20_000;

export interface CompactionPlan {
  /** The context size past which Pi compacts. */
  compactAt: number;
  keepRecentTokens: number;
  /** The size at which the memory pass is due: never after compaction. */
  passAt: number | undefined;
}

export function compactionPlan({ tokenBudget, memoryPassPercent }: ContextSettings, window: number): CompactionPlan {
  const budget = Math.min(window, tokenBudget ?? window);
  const compactAt = Math.min(budget, window - Math.min(RESERVE_TOKENS, Math.floor(window / 4)));
  return {
    compactAt,
    keepRecentTokens: Math.min(KEEP_RECENT_TOKENS, Math.floor(budget / 4)),
    passAt: memoryPassPercent && Math.min(compactAt, Math.floor((budget * memoryPassPercent) / 100)),
  };
}
