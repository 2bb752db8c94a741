import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { type HistoryOptions, printHistory } from "../history.ts";
import { printEvent } from "../timeline.ts";

const USUAL_COUNT = "200";

export const run: Run<HistoryOptions> = ({ folder, args: [worker], options }) =>
  withFleet(folder, async (client) => {
    const last = options.last ?? (options.since === undefined ? USUAL_COUNT : undefined);
    await printHistory(client, "events", worker, { ...options, last }, printEvent);
    return undefined;
  });
