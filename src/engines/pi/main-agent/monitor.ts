// The lanes' states, above the editor.
import type { Status, WorkerStatus } from "../../../protocol/methods.ts";
import { excerpt, printable } from "../../../system/text.ts";

/** Pi cuts a widget off at ten lines. */
const MOST_LANES = 8;

/** A lane's slot is its place in this list, from 1. */
export const lanesIn = ({ workers }: Status): WorkerStatus[] => workers.filter(({ state }) => state !== "disabled");

export function laneLine(lane: WorkerStatus, index: number): string {
  const { id, title, emoji, state, unconfined, reason, queued, held } = lane;
  const name = [emoji, id, title !== id && `(${excerpt(title, 40)})`].filter(Boolean).join(" ");
  const facts = [
    state,
    unconfined && "unconfined",
    queued > 0 && `${queued} queued`,
    held > 0 && `${held} held`,
    reason && excerpt(reason, 100),
  ];
  return printable(`${index + 1} ${name}: ${facts.filter(Boolean).join(" · ")}`);
}

const urgency = ({ needsPerson, state }: WorkerStatus): number => (needsPerson ? 2 : Number(state === "working"));

export function monitorLines(status: Status): string[] {
  const lanes = lanesIn(status);
  const shown = lanes.toSorted((a, b) => urgency(b) - urgency(a)).slice(0, MOST_LANES);
  const lines = lanes.flatMap((lane, index) => (shown.includes(lane) ? laneLine(lane, index) : []));
  const unconfined = lanes.filter((lane) => lane.unconfined && !shown.includes(lane)).length;
  const among = unconfined > 0 ? `, ${unconfined} unconfined` : "";
  if (lanes.length > shown.length) lines.push(`and ${lanes.length - shown.length} more${among}: /claw`);
  if (status.manifestError) lines.push(printable(`The manifest is not applied: ${excerpt(status.manifestError, 200)}`));
  return lines;
}
