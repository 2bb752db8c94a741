import type { Run } from "../../command.ts";
import { withFleet } from "../../fleet.ts";
import { print, printJson, say } from "../../output.ts";

export const run: Run = ({ folder, args: [id = ""], options }) =>
  withFleet(folder, async (client) => {
    const message = await client.call("runSchedule", { id });
    if (options.json) printJson(message);
    else if (message) print(message.id);
    else say("It is in the main agent's mailbox.");
    return undefined;
  });
