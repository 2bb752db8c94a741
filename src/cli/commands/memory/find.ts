import { badInput } from "../../../system/failure.ts";
import type { Run } from "../../command.ts";
import { withFleet } from "../../fleet.ts";
import { printJson, say } from "../../output.ts";
import { printMemory } from "./show.ts";

/** `memory search`, and with no words `memory list`. */
export const find =
  (usualLimit: number): Run<{ tag?: string[]; limit?: string; deleted?: boolean; json?: boolean }> =>
  ({ folder, args: words, options }) =>
    withFleet(folder, async (client) => {
      const limit = Number(options.limit ?? usualLimit);
      if (!Number.isSafeInteger(limit) || limit < 1) throw badInput("--limit takes a whole number, 1 or more.");
      const { tag: tags, deleted } = options;
      const memories = await client.call("memory.search", { query: words.join(" "), tags, limit, deleted });
      if (options.json) printJson(memories);
      else if (memories.length === 0) say("No memories found.");
      else for (const memory of memories) printMemory(memory.id, memory);
      return undefined;
    });
