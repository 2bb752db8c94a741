// HEARTBEAT.md, in PicoClaw's format.
import type { Schedule } from "./schedule.ts";
import { MINUTE } from "./timing.ts";

export const HEARTBEAT_FILE = "HEARTBEAT.md";
export const HEARTBEAT = { name: HEARTBEAT_FILE, source: "heartbeat", file: HEARTBEAT_FILE } as const;

/** A heading, a rule, an empty list item or a ticked one. */
const NO_TASK = /^(#{1,6}(\s.*)?|[-*_=\s]*|([-*+]|\d+[.)])\s*(\[ ?\]|\[x\].*)?)$/i;

/** What stands above the template's marker explains the file, and is no task. */
function hasTask(text: string): boolean {
  const lines = text.split("\n");
  const marker = lines.findIndex((line) => /below\sthis\sline:/i.test(line));
  const uncommented = (part: string[]) => part.join("\n").replace(/<!--.*?(-->|$)/gs, "");
  const rest = uncommented(lines.slice(marker + 1)).split("\n");
  return rest.some((line) => !NO_TASK.test(line.trim()));
}

export const heartbeatIn = (text: string, minutes: number): Schedule => ({
  ...HEARTBEAT,
  title: "Heartbeat",
  timing: { kind: "every", ms: minutes * MINUTE },
  prompt: text.trim(),
  off: hasTask(text) ? undefined : "no task",
});
