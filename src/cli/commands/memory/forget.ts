import type { Run } from "../../command.ts";
import { withFleet } from "../../fleet.ts";
import { print, printJson } from "../../output.ts";

export const run: Run = ({ folder, args: ids, options }) =>
  withFleet(folder, async (client) => {
    const forgotten = await client.call("memory.forget", { ids });
    if (options.json) printJson(forgotten);
    else for (const { id } of forgotten) print(`Forgot ${id}.`);
    return undefined;
  });
