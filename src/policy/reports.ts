import type { ReportMode } from "../manifest/types.ts";

export const REPORT_TOOL = "message_main_claw";
export const EXPLICIT_MARK = "[CLAWAS]";
export const HEARTBEAT_OK = "HEARTBEAT_OK";

/** Models dress it in Markdown or end it with a full stop. Any word beside it may be news. */
const NOTHING_TO_DO = new RegExp(`^[\\s*_\`"'.!]*${HEARTBEAT_OK}[\\s*_\`"'.!]*$`);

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
  return text === "" || text === previous || NOTHING_TO_DO.test(text) ? undefined : text;
}
