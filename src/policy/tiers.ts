import type { Tier } from "../manifest/types.ts";

const HEAVY = /\b(refactor\w*|architect\w*|migrat\w+|rewrit\w+|distributed|concurren\w+|debug\w*|security audit)\b/i;
const SIMPLE = /^\W*(hi|hello|hey|thanks|thank you|what is|what's|how to|list|regex for|summari[sz]e)\b/i;

export interface TierFacts {
  prompt: string;
  /** In the conversation before this prompt, since it was last compacted. */
  earlierMessages: number;
  earlierToolCalls: number;
}

/** Judges how hard a prompt is, with no model call. The first rule that matches decides. */
export function tierFor({ prompt, earlierMessages, earlierToolCalls }: TierFacts): { tier: Tier; why: string } {
  const heavy = HEAVY.exec(prompt)?.[0];
  if (heavy) return { tier: "high", why: `it says "${heavy}"` };
  if (prompt.length < 200 && SIMPLE.test(prompt)) return { tier: "low", why: "it is a greeting or a simple question" };
  if (earlierToolCalls > 10 || earlierMessages > 30) return { tier: "high", why: "the conversation is long" };
  if (prompt.length > 2000) return { tier: "high", why: "it is over 2,000 characters" };
  if (prompt.includes("```") || prompt.split("\n").length > 11)
    return { tier: "medium", why: "it has code or many lines" };
  return prompt.length < 100 ? { tier: "low", why: "it is short" } : { tier: "medium", why: "no other rule applies" };
}
