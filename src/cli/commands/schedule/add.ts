import type { WrittenTiming } from "../../../policy/timing.ts";
import type { Run } from "../../command.ts";
import { withFleet } from "../../fleet.ts";
import { print, printJson, say } from "../../output.ts";
import { localTime } from "./list.ts";

type Options = WrittenTiming & { fresh?: boolean; json?: boolean };

export const run: Run<Options> = ({ folder, args: [worker = "", ...words], options }) =>
  withFleet(folder, async (client) => {
    const { cron, every, at, timezone, fresh, json } = options;
    const added = await client.call("addSchedule", {
      worker,
      prompt: words.join(" "),
      cron,
      every,
      at,
      timezone,
      fresh,
    });
    if (json) printJson(added);
    else print(`Added ${added.id}, ${added.when}.${added.next ? ` It first runs at ${localTime(added.next)}.` : ""}`);
    if (added.problem) say(added.problem);
    return undefined;
  });
