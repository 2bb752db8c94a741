import type { Client } from "../../protocol/client.ts";
import { MAIN } from "../../supervisor/wording.ts";
import { plural } from "../../system/text.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { reportStart } from "../lanes-table.ts";
import { print, printJson } from "../output.ts";

/** The lanes and pools that have held mail, and the main agent if it has. */
async function holders(client: Client): Promise<string[]> {
  const { workers, pools } = await client.call("status", {});
  const { items } = await client.call("queue", { worker: MAIN });
  return [...workers, ...pools, { id: MAIN, held: items.length }].filter(({ held }) => held > 0).map(({ id }) => id);
}

export const run: Run = ({ folder, args: [named], options }) =>
  withFleet(folder, async (client) => {
    const names = named === undefined ? await holders(client) : [named];
    const results = await Promise.all(names.map((worker) => client.call("resume", { worker })));
    const workers = results.flatMap((result) => result.workers);
    const notices = [...new Set(results.flatMap((result) => result.notices))];
    if (workers.some(({ state }) => state === "failed")) return reportStart({ workers, notices }, options.json);
    const released = results.reduce((sum, result) => sum + result.released, 0);
    const resumed = names.filter((_, index) => results[index]?.resumed);
    const done = [
      resumed.length > 0 && `Resumed ${resumed.join(", ")}.`,
      released > 0 && `Released ${plural(released, "held message")}.`,
    ];
    const [lane] = workers;
    const standing = lane?.reason ? ` It is ${lane.state}: ${lane.reason}` : "";
    const nothing =
      named === undefined ? "No mail is held." : `${named} has nothing that resume can release.${standing}`;
    if (options.json) printJson({ released, resumed: resumed.length > 0 });
    else print(done.filter(Boolean).join(" ") || nothing);
    return undefined;
  });
