// The lanes as lines of a terminal.
import { truncateToWidth, visibleWidth } from "@earendil-works/pi-tui/dist/utils.js";
import type { WorkerStatus } from "../../protocol/methods.ts";
import type { Watched } from "../../protocol/view-methods.ts";
import { excerpt, printable } from "../../system/text.ts";
import { age, dollars, FULL_CONTEXT, percent, tokens } from "../../views/figures.ts";
import { activityOf, unlandedOf } from "../../views/fleet-view.ts";
import { STATE_COLOURS } from "../lanes-table.ts";
import { type Colour, paint } from "../output.ts";

interface Column {
  title: string;
  text(lane: WorkerStatus, width: number): string;
  colour?(lane: WorkerStatus): Colour | undefined;
  right?: boolean;
  /** The narrowest terminal that shows it. */
  from?: number;
  /** It is shown if this holds for some lane. */
  only?(lane: WorkerStatus): boolean;
}

/** One long id must leave room for what the others do. */
const idRoom = (width: number): number => Math.max(12, Math.min(Math.floor(width / 4), 32));

/** The end is kept, since it tells replicas and subagents apart. */
const shortened = (id: string, room: number): string =>
  id.length > room ? `${id.slice(0, room - 4)}…${id.slice(-3)}` : id;

const COLUMNS: Column[] = [
  { title: "LANE", text: ({ id }, width) => shortened(id, idRoom(width)), colour: () => "bold" },
  { title: "HOST", text: ({ host }) => excerpt(host ?? "", 12), from: 80, only: ({ host }) => Boolean(host) },
  { title: "STATE", text: ({ state }) => state.padEnd(8), colour: ({ state }) => STATE_COLOURS[state] },
  {
    title: "ACCESS",
    text: ({ unconfined }) => (unconfined ? "unconfined" : "-"),
    colour: ({ unconfined }) => (unconfined ? "yellow" : undefined),
    only: ({ unconfined }) => Boolean(unconfined),
  },
  { title: "QUEUE", text: ({ queued, held }) => String(queued + held || "-"), right: true, from: 56 },
  {
    title: "CONTEXT",
    text: ({ contextPercent }) => percent(contextPercent),
    colour: ({ contextPercent }) => ((contextPercent ?? 0) >= FULL_CONTEXT ? "yellow" : undefined),
    right: true,
    from: 72,
  },
  { title: "TOKENS", text: ({ tokensToday }) => tokens(tokensToday), right: true, from: 100 },
  { title: "COST", text: ({ costToday }) => dollars(costToday), right: true, from: 72 },
  { title: "UNLANDED", text: unlandedOf, right: true, from: 100, only: ({ branch }) => branch !== null },
  { title: "FOR", text: ({ activitySince }) => age(activitySince), right: true },
];

export const fit = (line: string, width: number): string => truncateToWidth(line, width, "…");

/** A heading, and a line for each of `shown`. Columns are as wide as all the lanes need, so scrolling moves none. */
export function tableLines(
  status: Watched,
  shown: WorkerStatus[],
  selected: string | undefined,
  width: number,
): string[] {
  const columns = COLUMNS.filter(({ from = 0, only }) => width >= from && (!only || status.workers.some(only))).map(
    (column) => ({
      ...column,
      size: Math.max(
        column.title.length,
        ...status.workers.map((lane) => visibleWidth(printable(column.text(lane, width)))),
      ),
    }),
  );
  const padded = (text: string, { size, right }: (typeof columns)[number]) => {
    const gap = " ".repeat(Math.max(0, size - visibleWidth(printable(text))));
    return right ? gap + text : text + gap;
  };
  const heading = ["  ", ...columns.map((column) => `${padded(column.title, column)} `), "ACTIVITY"].join(" ");
  const rows = shown.map((lane) => {
    const marks = paint(lane.id === selected ? "❯" : " ", "cyan") + paint(lane.needsPerson ? "!" : " ", "yellow");
    const cells = columns.map((column, index) => {
      const colour = index === 0 && lane.id === selected ? "inverse" : column.colour?.(lane);
      return `${paint(padded(column.text(lane, width), column), colour)} `;
    });
    const resting = lane.state !== "working" && lane.state !== "backoff";
    const activity = paint(
      excerpt(activityOf(lane, status), width),
      lane.needsPerson ? "yellow" : resting ? "dim" : undefined,
    );
    return [marks, ...cells, activity + (lane.task ? paint(` · ${excerpt(lane.task, width)}`, "dim") : "")].join(" ");
  });
  return [paint(heading, "dim"), ...rows].map((line) => fit(line, width));
}
