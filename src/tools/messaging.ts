import * as z from "zod";
import { REPORT_TOOL } from "../policy/reports.ts";
import type { Message } from "../protocol/methods.ts";
import { type Tool, tool } from "./tool.ts";

export interface MessagingActions {
  /** Whether a name means the main agent. */
  isMain(name: string): boolean;
  request(worker: string, text: string, fresh: boolean): { message: Message; obstacle: string | null };
  report(text: string): void;
}

function report(text: string, actions: MessagingActions): string {
  actions.report(text);
  return "Reported.";
}

export const messagingTools: Tool<MessagingActions>[] = [
  tool({
    name: "message_clawa",
    description:
      "Hand a task or question to another lane. It returns at once. That lane's reply, or its failure, " +
      "arrives later as a new message to you, so finish your turn instead of waiting or asking again.",
    parameters: z.object({
      claw: z.string().describe("The lane's id or title"),
      message: z.string().min(1).describe("All that the lane needs to know: it can't see your conversation"),
      fresh: z.boolean().optional().describe("Start a new conversation there with this message"),
    }),
    run({ claw, message: text, fresh = false }, actions) {
      if (actions.isMain(claw)) return report(text, actions);
      const { message, obstacle } = actions.request(claw, text, fresh);
      const sent = `Queued for ${message.to} as ${message.id}.`;
      return obstacle ? `${sent} Do not send it again. It has to wait: ${obstacle}` : `${sent} The reply will follow.`;
    },
  }),
  tool({
    name: REPORT_TOOL,
    description: "Send a report to the main agent and the person. No reply comes back.",
    parameters: z.object({ message: z.string().min(1).describe("The report") }),
    run: ({ message }, actions) => report(message, actions),
  }),
];
