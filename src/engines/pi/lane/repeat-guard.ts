// Feeds Pi's rounds of tool calls to the guard against repeats.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Repeats, type RepeatVerdict } from "../../../policy/repeats.ts";

/** Gives the verdict on the running turn's latest round. */
export function installRepeatGuard(api: ExtensionAPI, limit: number): () => RepeatVerdict {
  let repeats = new Repeats(limit);
  let verdict: RepeatVerdict;
  const reset = () => {
    repeats = new Repeats(limit);
    verdict = undefined;
  };

  api.on("agent_start", reset);
  api.on("tool_execution_start", () => repeats.called(performance.now()));
  api.on("turn_end", ({ message, toolResults }) => {
    // A reply ends the turn, though the run may go on with a follow-up.
    if (message.role !== "assistant" || toolResults.length === 0) return void reset();
    for (const { id, name, arguments: args } of message.content.filter((part) => part.type === "toolCall")) {
      const result = toolResults.find(({ toolCallId }) => toolCallId === id);
      repeats.answered({ name, args, result: JSON.stringify(result?.content) });
    }
    verdict = repeats.roundEnded(performance.now());
  });
  return () => verdict;
}
