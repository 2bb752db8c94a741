import type { Occasion } from "../../manifest/bridge-types.ts";
import { excerpt, plural, printable } from "../../system/text.ts";
import type { FiledReport } from "../host.ts";
import type { Notice } from "./folding.ts";

/** With these, a notification fits in one Discord message. */
const MOST_LINES = 8;
const TEXT_CHARACTERS = 1600;
const NAME_CHARACTERS = 60;
const REPORT_CHARACTERS = 2000;

const PHRASES: Record<Occasion, string> = {
  blocked: "is blocked",
  failed: "failed",
  held: "has held mail",
  budget: "is out of budget",
  report: "reports",
};

/** What a webhook is sent, and a command reads. */
export interface Notification {
  title: string;
  text: string;
  items: Omit<Notice, "lasting" | "reminder">[];
}

export function noticeOf({ worker, text, reminder }: FiledReport, at: string): Omit<Notice, "count"> {
  const shown = (reminder?.prompt ?? text).slice(0, REPORT_CHARACTERS).toWellFormed();
  return { on: "report", worker, text: shown, at, lasting: false, reminder: reminder?.schedule };
}

const headline = ({ on, worker, count, reminder }: Notice): string =>
  `${worker} ${reminder ? "has a reminder" : PHRASES[on]}${count > 1 ? ` (${count} times)` : ""}`;

/**
 * One notification for all that is due. It holds no control characters but line breaks and tabs. No line of `text`
 * starts with an agent's words: to the program that is given it, `-x` is an option, `@x` a file and `~!x` a command.
 */
export function notificationOf(fleet: string, notices: Notice[]): Notification {
  const shown = notices.slice(0, MOST_LINES);
  const room = Math.floor(TEXT_CHARACTERS / shown.length);
  const only = notices.length === 1 ? notices[0] : undefined;
  const lines = shown.map((notice) => excerpt(`${only ? notice.worker : headline(notice)}: ${notice.text}`, room));
  if (notices.length > shown.length) lines.push(`… and ${notices.length - shown.length} more`);
  const subject = only ? headline(only) : plural(notices.length, "notification");
  return {
    title: printable(`${excerpt(fleet, NAME_CHARACTERS)}: ${subject}`),
    text: printable(lines.join("\n")),
    items: notices.map(({ on, worker, text, at, count }) => ({ on, worker, text: printable(text), at, count })),
  };
}
