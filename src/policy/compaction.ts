import type { ContextSettings } from "../manifest/types.ts";

/** Pi's settings. On a small window they would have it compact on every message, so there they are scaled down. */
interface PiFigures {
  reserveTokens: number;
  keepRecentTokens: number;
}

export interface CompactionPlan {
  /** The context size past which Pi compacts. */
  compactAt: number;
  keepRecentTokens: number;
  /** The size at which the memory pass is due: never after compaction. */
  passAt: number | undefined;
}

export function compactionPlan(
  { tokenBudget, memoryPassPercent }: ContextSettings,
  window: number,
  pi: PiFigures,
): CompactionPlan {
  const budget = Math.min(window, tokenBudget ?? window);
  const compactAt = Math.min(budget, window - Math.min(pi.reserveTokens, Math.floor(window / 4)));
  return {
    compactAt,
    keepRecentTokens: Math.min(pi.keepRecentTokens, Math.floor(budget / 4)),
    passAt: memoryPassPercent && Math.min(compactAt, Math.floor((budget * memoryPassPercent) / 100)),
  };
}
