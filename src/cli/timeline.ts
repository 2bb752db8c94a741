import type { FleetEvent } from "../protocol/methods.ts";
import { timestamp } from "./history.ts";
import { type Colour, paint, printPainted } from "./output.ts";

const TYPE_COLOURS: Record<string, Colour> = {
  done: "green",
  failed: "red",
  exited: "red",
  held: "yellow",
  refused: "yellow",
  approval: "yellow",
  cancelled: "yellow",
  report: "cyan",
};

export function printEvent({ at, worker, type, message, detail }: FleetEvent): void {
  const parts = [
    paint(timestamp(at), "dim"),
    paint((worker ?? "-").padEnd(12), "bold"),
    paint(type.padEnd(10), TYPE_COLOURS[type]),
    message && paint(message, "dim"),
    paint(detail.replaceAll("\n", "\n    ")),
  ];
  printPainted(parts.filter(Boolean).join(" ").trimEnd());
}
