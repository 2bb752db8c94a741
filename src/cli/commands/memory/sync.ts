import type { Run } from "../../command.ts";
import { withFleet } from "../../fleet.ts";
import { print, printJson, say } from "../../output.ts";

export const run: Run = ({ folder, options }) =>
  withFleet(folder, async (client) => {
    const synced = await client.call("memory.sync", {});
    if (options.json) printJson(synced);
    else print(`Synced: ${synced.received} received, ${synced.sent} sent.`);
    for (const id of synced.conflicts) say(`Memory ${id} was changed on both sides. It now holds both texts.`);
    for (const path of synced.skipped) say(`${path} was not synced: it is empty, too large or not UTF-8 text.`);
    return undefined;
  });
