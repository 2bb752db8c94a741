import type { Run } from "../../command.ts";
import { withFleet } from "../../fleet.ts";
import { timestamp } from "../../history.ts";
import { printJson } from "../../output.ts";
import { printMemory } from "./show.ts";

export const run: Run = ({ folder, args: [id = ""], options }) =>
  withFleet(folder, async (client) => {
    const versions = await client.call("memory.history", { id });
    if (options.json) return void printJson(versions);
    for (const { version, state, endedBy, endedAt, ...memory } of versions) {
      printMemory(`version ${version}`, memory, endedAt ? `${state} by ${endedBy}, ${timestamp(endedAt)}` : state);
    }
    return undefined;
  });
