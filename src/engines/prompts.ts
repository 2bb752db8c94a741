// What a lane says to its model on its own account, whatever the engine, and how often.
import type { ToolRules } from "../manifest/types.ts";
import { toolRefusal } from "../policy/tools.ts";
import type { Link } from "./link.ts";

export const RESUME_PROMPT =
  "Your process was interrupted and has been restarted. Carry on with the request that you were working on, " +
  "from where you stopped, and give its reply. Do not repeat what is already done. " +
  "A tool call that was aborted or cut off may have run in part or in full: check before you repeat it.";
export const RESUME_PASS = "Your process was interrupted and has been restarted. Finish the memory pass above.";
/** For a typed turn or a memory pass. The supervisor keeps the count for a message. */
export const MOST_RESUMES = 2;

/** Tool rounds after which a pass is no longer waited for. */
export const MOST_PASS_ROUNDS = 8;

export const AFTER_PASS =
  "The memory pass is over. Go on with the request that you were working on, from where you stopped.";

const passPrompt = (recent: string): string =>
  `[Memory pass] Your context will soon be compacted. This is housekeeping, and nobody reads your answer.
With the remember tool, save at most five things that will still matter later, to you or to other agents: decisions, facts, preferences, unfinished work.
Where one of the recent memories below is no longer true, update it by its id instead. Saving nothing is fine. Then answer "done".

Recent memories:
${recent}`;

/** It shows the recent memories, unless the agent may not recall or the fleet is down. */
export async function passPromptFor(link: Link<unknown>, tools: ToolRules): Promise<string> {
  const recent = toolRefusal(tools, "recall") ? null : await link.request("lane.memories", {}).catch(() => null);
  return passPrompt(String(recent ?? "(not shown)"));
}

export const ENDING_NOTES = {
  cancelled: "[The request above was cancelled. Do not carry it out unless you are asked again.]",
  failed: "[The request above failed and has been given up. Do not carry on with it unless you are asked again.]",
};

export const REFLECT =
  "\n\n[This call failed. Before you go on, reflect briefly on why, and change your approach if need be.]";
/** By the setting that ends a turn, what its model is told for the last reply. */
export const LAST_ROUND = {
  maxToolIterations:
    "You have used all the tool rounds that this turn allows, and no tool is available now. " +
    "Say how far you got and what is left to do.",
  maxRepeatedCalls:
    "You keep making the same tool call and getting the same result, so no tool is available now. " +
    "Say how far you got and what stands in the way.",
};

export type TurnLimit = keyof typeof LAST_ROUND;

export const stoppedAt = (limit: TurnLimit): string => `(Stopped at ${limit}, with the work unfinished.)`;

export const REPEAT_WARNING =
  "You have made the same tool call several times, with the same result. Do something else, or this turn will be ended. " +
  "If you are waiting for something, sleep between your tries.";

export const ASK_FOR_REPLY = "Your reply was empty. Go on with the request or, if it is done, say what came of it.";
