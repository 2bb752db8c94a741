import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { print, printJson } from "../output.ts";
import { takeDown } from "../supervisor-process.ts";

export const run: Run = ({ folder, args: workers, options }) =>
  withFleet(folder, async (client) => {
    const some = workers.length > 0;
    const stopped = some ? (await client.call("down", { workers })).stopped : await takeDown(client.root);
    if (options.json) printJson({ stopped });
    else print(`${some ? `Stopped: ${workers.join(", ")}` : "The fleet is down"}. Queues and conversations are kept.`);
    return undefined;
  });
