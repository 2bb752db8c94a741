// Once in each cycle between compactions, a hidden prompt has the agent save what it will need afterwards.
// Whether that has happened is read from the transcript, so a crash neither doubles nor skips it.

import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { ToolRules } from "../../manifest/types.ts";
import { toolRefusal } from "../../policy/tools.ts";
import type { Link } from "../link.ts";
import { AFTER_PASS, MOST_PASS_ROUNDS, passPromptFor } from "../prompts.ts";
import { Entry, openPass, passHasRun } from "./transcript.ts";

interface MemoryPassHost {
  tools: ToolRules;
  /** The context size, in tokens, at which the pass is due. Unset if there is none. */
  dueAt(contextWindow: number): number | undefined;
  /** The process is on its way out, and the next one carries an unfinished pass on. */
  closing(): boolean;
  /**
   * The agent has the user's rights and no budget, and the user did not ask for the pass. So the pass shows it no
   * memories, which lanes write, and allows it only a few rounds of `remember`.
   */
  unconfined?: boolean;
}

/** Gives a function that tells whether a pass is under way, or about to be. */
export function installMemoryPass(api: ExtensionAPI, link: Link<unknown>, host: MemoryPassHost): () => boolean {
  const note = (detail: string) => void link.note("memoryPass", detail);
  /** From the moment that the prompt is handed to Pi, which is before it is in the transcript. */
  let underWay = false;

  async function begin(branch: SessionEntry[]) {
    if (underWay || passHasRun(branch)) return undefined;
    const obstacle = link.closed.aborted ? "the fleet is down" : toolRefusal(host.tools, "remember");
    if (obstacle) {
      api.appendEntry(Entry.passEnded, {});
      note(`skipped: ${obstacle}`);
      return undefined;
    }
    underWay = true;
    note("started");
    const tools = host.unconfined ? { ...host.tools, denied: [...host.tools.denied, "recall"] } : host.tools;
    return { customType: Entry.pass, content: await passPromptFor(link, tools), display: false };
  }

  function isDue(context: ExtensionContext): boolean {
    const { tokens, contextWindow = 0 } = context.getContextUsage() ?? {};
    return (tokens ?? 0) >= (host.dueAt(contextWindow) ?? Number.POSITIVE_INFINITY);
  }

  api.on("turn_end", async ({ outcome, entries, toolResults, messageEntryId }, context) => {
    if (outcome !== "completed" || context.signal?.aborted) return undefined;
    const branch = context.sessionManager.getBranch();
    const pass = openPass(
      branch.slice(
        0,
        branch.findLastIndex(({ id }) => id === messageEntryId),
      ),
    );
    if (pass) {
      underWay = toolResults.length > 0;
      if (underWay) return undefined;
      note("done");
      if (!pass.cutIntoTask) return undefined;
      const goOn = {
        type: "custom_message",
        customType: Entry.afterPass,
        content: AFTER_PASS,
        display: false,
      } as const;
      return { entries: [...entries, goOn], continue: true };
    }
    // What the person types into a pass ends it, and what they have typed already would end it at once.
    if (passHasRun(branch)) underWay = false;
    const prompt = isDue(context) && !context.hasPendingMessages() && (await begin(branch));
    return prompt ? { entries: [...entries, { type: "custom_message", ...prompt }], continue: true } : undefined;
  });

  if (host.unconfined) {
    api.on("tool_call", ({ toolName }, context) => {
      const pass = underWay && openPass(context.sessionManager.getBranch());
      if (!pass) return undefined;
      if (pass.rounds > MOST_PASS_ROUNDS) context.abort();
      else if (toolName === "remember") return undefined;
      return { block: true, reason: 'Only remember can be used in a memory pass. Answer "done" to end it.' };
    });
  }

  // Pi's threshold can be passed between two of our looks. A manual or overflow compaction is never held up.
  api.on("session_before_compact", async ({ reason, branchEntries }, { model }) => {
    if (reason !== "threshold" || host.dueAt(model?.contextWindow ?? 0) === undefined) return undefined;
    const pass = openPass(branchEntries);
    if (pass) return { cancel: pass.rounds <= MOST_PASS_ROUNDS };
    const prompt = await begin(branchEntries);
    if (prompt) api.sendMessage(prompt, { deliverAs: "steer" });
    return { cancel: underWay };
  });

  api.on("agent_settled", ({ aborted }, { sessionManager }) => {
    underWay = false;
    if (host.closing() || !openPass(sessionManager.getBranch())) return;
    api.appendEntry(Entry.passEnded, {});
    note(aborted ? "interrupted" : "failed: the model did not answer");
  });

  api.on("session_start", (_, { sessionManager }) => {
    underWay = openPass(sessionManager.getBranch()) !== undefined;
  });

  return () => underWay;
}
