import type { Run } from "../../command.ts";
import { withFleet } from "../../fleet.ts";
import { print, printJson } from "../../output.ts";

export const run: Run = ({ folder, args: [id = ""], options }) =>
  withFleet(folder, async (client) => {
    const removed = await client.call("removeSchedule", { id });
    if (options.json) printJson(removed);
    else print(`Removed ${id}.`);
    return undefined;
  });
