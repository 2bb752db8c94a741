import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { print, printJson, say } from "../output.ts";

export const run: Run<{ failed?: boolean; json?: boolean }> = ({ folder, args: [id], options: { failed, json } }) =>
  withFleet(folder, async (client) => {
    const messages = await client.call("retry", { id, failed });
    if (json) printJson(failed ? messages : messages[0]);
    else if (messages.length === 0) say("No message has failed.");
    else print(messages.map((message) => message.id).join("\n"));
    const { workers } = await client.call("status", {});
    for (const { id, state, reason } of workers) {
      const stuck = state !== "idle" && state !== "working" && state !== "starting";
      if (stuck && messages.some(({ to }) => to === id))
        say(`It waits in the queue, since ${id} is ${state}: ${reason}`);
    }
    return undefined;
  });
