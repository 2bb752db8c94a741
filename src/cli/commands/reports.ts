import type { Report } from "../../protocol/methods.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { type HistoryOptions, printHistory, timestamp } from "../history.ts";
import { paint, printPainted, say } from "../output.ts";

/** The text is indented, so that no report can pass for another worker's. */
function printReport({ from, at, text }: Report): void {
  printPainted(`${paint(from, "bold")} ${paint(timestamp(at), "dim")}\n${paint(text.replace(/^/gm, "  "))}`);
}

export const run: Run<HistoryOptions> = ({ folder, args: [worker], options }) =>
  withFleet(folder, async (client) => {
    const count = await printHistory(client, "reports", worker, options, printReport);
    if (count === 0 && !options.json) say("No reports.");
    return undefined;
  });
