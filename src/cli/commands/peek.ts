import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { print, printJson } from "../output.ts";

export const run: Run = ({ folder, args: [worker = ""], options }) =>
  withFleet(folder, async (client) => {
    const { screen } = await client.call("peek", { worker });
    if (options.json) printJson({ worker, screen });
    else print(screen.replace(/\n{3,}/g, "\n\n"));
    return undefined;
  });
