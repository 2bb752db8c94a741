import type { Memory } from "../../../protocol/memory-methods.ts";
import { badInput } from "../../../system/failure.ts";
import type { Run } from "../../command.ts";
import { withFleet } from "../../fleet.ts";
import { paint, print, printJson, printPainted, say } from "../../output.ts";

function show({ id, text, tags, author, at }: Memory): void {
  const about = [at.slice(0, 10), author, ...tags.map((tag) => `#${tag.replace(/\s/g, " ")}`)].join("  ");
  printPainted(`${paint(id, "bold")}  ${paint(about, "dim")}`);
  print(`  ${text.replaceAll("\n", "\n  ")}`);
}

/** `memory search`, and with no words `memory list`. */
export const find =
  (usualLimit: number): Run<{ tag?: string[]; limit?: string; json?: boolean }> =>
  ({ folder, args: words, options }) =>
    withFleet(folder, async (client) => {
      const limit = Number(options.limit ?? usualLimit);
      if (!Number.isSafeInteger(limit) || limit < 1) throw badInput("--limit takes a whole number, 1 or more.");
      const memories = await client.call("memory.search", { query: words.join(" "), tags: options.tag, limit });
      if (options.json) printJson(memories);
      else if (memories.length === 0) say("No memories found.");
      else for (const memory of memories) show(memory);
      return undefined;
    });
