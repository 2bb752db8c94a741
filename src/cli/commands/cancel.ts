import { Code } from "../../system/failure.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { print, printJson, say } from "../output.ts";

export const run: Run = ({ folder, args: [id = ""], options }) =>
  withFleet(folder, async (client) => {
    const message = await client.call("cancel", { id });
    const cancelled = message.state === "cancelled";
    if (options.json) printJson(message);
    else if (cancelled) print(`Cancelled ${id}.`);
    if (cancelled) return undefined;
    say(`Message ${id} had already ended: it is ${message.state}.`);
    return Code.failed;
  });
