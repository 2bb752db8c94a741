// The tools that a lane's model may call. They run in the supervisor, so every engine gets the same ones.
import * as z from "zod";
import { REPORT_TOOL } from "../policy/reports.ts";
import type { ToolDescription } from "../protocol/lane-methods.ts";
import type { Message } from "../protocol/methods.ts";
import { badInput } from "../system/failure.ts";

/** What a tool may do, on behalf of the calling lane. Each action happens once for each tool call. */
export interface ToolActions {
  /** Whether a name means the main agent. */
  isMain(name: string): boolean;
  request(worker: string, text: string, fresh: boolean): { message: Message; obstacle: string | null };
  report(text: string): void;
  /** The caller is the main agent, whose replies go to its mailbox. */
  fromMain: boolean;
}

interface Tool {
  name: string;
  description: string;
  parameters: z.ZodType;
  run(args: unknown, actions: ToolActions): string;
}

function tool<Args>(
  definition: Omit<Tool, "parameters" | "run"> & {
    parameters: z.ZodType<Args>;
    run(args: Args, actions: ToolActions): string;
  },
): Tool {
  return {
    ...definition,
    run(args, actions) {
      const parsed = definition.parameters.safeParse(args);
      if (!parsed.success) throw badInput(z.prettifyError(parsed.error));
      return definition.run(parsed.data, actions);
    },
  };
}

function report(text: string, actions: ToolActions): string {
  actions.report(text);
  return "Reported.";
}

const tools = [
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
      const reply = actions.fromMain ? "The reply will be in `orchestrator reports`." : "The reply will follow.";
      return obstacle ? `${sent} Do not send it again. It has to wait: ${obstacle}` : `${sent} ${reply}`;
    },
  }),
  tool({
    name: REPORT_TOOL,
    description: "Send a report to the main agent and the person. No reply comes back.",
    parameters: z.object({ message: z.string().min(1).describe("The report") }),
    run: ({ message }, actions) => report(message, actions),
  }),
];

export const describeTools = (forMain: boolean): ToolDescription[] =>
  tools
    .filter(({ name }) => !forMain || name !== REPORT_TOOL)
    .map(({ name, description, parameters }) => {
      const { $schema: _, ...schema } = z.toJSONSchema(parameters, { io: "input" });
      return { name, description, parameters: schema };
    });

/** Gives the text for the model, or throws a `Failure` that is meant for it. */
export function runTool(name: string, args: unknown, actions: ToolActions): string {
  const found = tools.find((candidate) => candidate.name === name);
  if (!found) throw badInput(`There is no tool named ${name}.`);
  return found.run(args, actions);
}
