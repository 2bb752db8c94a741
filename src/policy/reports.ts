import type { ReportMode } from "../manifest/types.ts";

export const REPORT_TOOL = "message_main_claw";
export const EXPLICIT_MARK = "[CLAWAS]";

interface FinishedTurn {
  reply: string;
  toolsUsed: string[];
}

/** The report that a finished turn makes to main, if it makes one. */
export function reportFor(mode: ReportMode, turn: FinishedTurn, previous: string | undefined): string | undefined {
  const reply = turn.reply.trim();
  const marked = reply.startsWith(EXPLICIT_MARK);
  if (mode === "off" || (mode === "explicit" && !marked)) return undefined;
  if (turn.toolsUsed.includes(REPORT_TOOL) || /^[ \t]*\[quiet\][ \t\r]*$/im.test(reply)) return undefined;
  const text = marked ? reply.slice(EXPLICIT_MARK.length).trim() : reply;
  return text === "" || text === previous ? undefined : text;
}
