import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { print, printJson } from "../output.ts";

export const run: Run = ({ folder, args: [worker = ""], options }) =>
  withFleet(folder, async (client) => {
    const result = await client.call("interrupt", { worker });
    if (options.json) printJson(result);
    else print(result.interrupted ? `Interrupted ${worker}.` : `${worker} has no running turn.`);
    return undefined;
  });
