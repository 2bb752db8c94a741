import type { Run } from "../../command.ts";
import { withFleet } from "../../fleet.ts";
import { print, printJson, say } from "../../output.ts";

export const run: Run<{ purge?: boolean; json?: boolean }> = ({ folder, args: ids, options: { purge, json } }) =>
  withFleet(folder, async (client) => {
    const forgotten = await client.call("memory.forget", { ids, purge });
    if (json) return void printJson(forgotten);
    for (const { id } of forgotten) print(`${purge ? "Purged" : "Forgot"} ${id}.`);
    say(
      purge
        ? "The automatic copies are purged too. Conversations, your backups and the history of knowledge.remote may still hold the text."
        : "`orchestrator memory restore <id>` undoes this. `memory forget --purge <id>` erases the text for good.",
    );
    return undefined;
  });
