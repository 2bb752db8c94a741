import type { Status } from "../../protocol/methods.ts";
import { PROTOCOL_VERSION } from "../../protocol/version.ts";
import { packageVersion } from "../../system/build.ts";
import { badInput } from "../../system/failure.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { sinceTime } from "../history.ts";
import { printLanes } from "../lanes-table.ts";
import { print, printJson, say } from "../output.ts";
import { printRecap } from "../recap.ts";

const REASONS = { unpriced: "no known price", plan: "paid by a plan" };

function sayUncounted(models: Status["uncounted"]): void {
  const named = models.map(({ model, why }) => `${model} (${REASONS[why]})`).join(", ");
  if (named) say(`The default maxDailyCost does not count ${named}.`);
}

export const run: Run<{ watch?: boolean; since?: string; json?: boolean }> = ({ folder, options }) =>
  withFleet(folder, async (client) => {
    if (options.watch && options.since !== undefined) throw badInput("Give --watch or --since, not both.");
    const from = options.since === undefined ? undefined : sinceTime(options.since);
    if (options.watch) return (await import("../watch/index.ts")).watch(client, options);
    const status = await client.call("status", {});
    const since = from === undefined ? undefined : await client.call("recap", { since: from });
    const { release } = status.supervisor;
    if (options.json) {
      printJson({ ...status, since });
    } else {
      if (status.manifestError)
        print(`The saved manifest is broken, so the last good one holds:\n${status.manifestError}\n`);
      for (const notice of status.notices) print(`${notice}\n`);
      printLanes(status.workers);
      // A supervisor of an earlier version lists none.
      for (const { id, queued } of status.pools ?? []) if (queued > 0) print(`${queued} more queued for any ${id}.`);
      sayUncounted(status.uncounted ?? []);
      if (since) printRecap(since);
    }
    if (release !== packageVersion() || (await client.hello()).version !== PROTOCOL_VERSION) {
      say(`The supervisor is another version (${release}). \`orchestrator restart --supervisor\` replaces it.`);
    }
    return undefined;
  });
