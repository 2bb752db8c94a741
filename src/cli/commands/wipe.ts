import { readAddress } from "../../protocol/address.ts";
import type { Client } from "../../protocol/client.ts";
import { plural } from "../../system/text.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { print, printJson, say } from "../output.ts";
import { approveRemoval, describePaths, listState, type RemovalOptions, removeState } from "../removal.ts";
import { takeDown, withSupervisor } from "../supervisor-process.ts";

async function wipeAll(root: string, options: RemovalOptions): Promise<string[]> {
  const paths = listState(root);
  if (paths.length === 0) return [];
  say("All messages, reports, events and usage are in state.db. The fleet is taken down first.");
  await approveRemoval(describePaths(root, paths), options);
  await takeDown(root);
  return removeState(root);
}

async function wipeWorker(client: Client, worker: string, options: RemovalOptions): Promise<string[]> {
  const { root } = client;
  const wasDown = readAddress(root) === undefined;
  try {
    const { messages, reports, paths } = await withSupervisor(root, () =>
      client.call("wipe", { worker, dryRun: true }),
    );
    const rows = `${plural(messages, "message")} to ${worker}, its ${plural(reports, "report")} and its events`;
    await approveRemoval([rows, ...describePaths(root, paths)], options);
    return (await client.call("wipe", { worker })).paths;
  } finally {
    if (wasDown) await takeDown(root);
  }
}

export const run: Run<RemovalOptions> = ({ folder, args: [worker], options }) =>
  withFleet(folder, async (client) => {
    const deleted = worker ? await wipeWorker(client, worker, options) : await wipeAll(client.root, options);
    if (options.json) printJson({ deleted });
    else if (worker) print(`Wiped ${worker}. Its folder and the manifest are as they were.`);
    else
      print(
        deleted.length > 0
          ? "Wiped. The manifest and the workers' folders are as they were."
          : "There is no state to wipe.",
      );
    return undefined;
  });
