// The prompts of a chaos run, and the model that acts them out. Every reply names the prompt that it answers.
import type { ModelRequest, StreamedReply } from "../../test/rig/model-server.ts";

export const DELEGATE_TOOL = "message_clawa";

export type Job = "reply" | "stream" | "bash" | `delegate ${string}`;

export const taskText = (name: string, job: Job): string => `Task ${name}: ${job}`;

/** The task in a text, which may be a lane's request or the reply to one. A hidden prompt to carry on has none. */
function taskIn(text: string): { name: string; job: string } | undefined {
  const request = returnedRequest(text);
  if (request) return { name: `outcome-of-${request}`, job: "reply" };
  const [, name, job] = /^Task (\S+): (.+)$/m.exec(text) ?? [];
  return name ? { name, job } : undefined;
}

/** The id of the request whose outcome this text brings back. */
export const returnedRequest = (text: string): string | undefined =>
  /^\[(?:Reply from \S+ to your|Your) request ([\w-]+)/.exec(text)?.[1];

export const replyTo = (text: string): string => `This is the answer to ${taskIn(text)?.name} and no other.`;

/** A small count keeps Pi from compacting, however long the run. */
const usage = { input: 1000 };

export function actOut({ messages }: ModelRequest): StreamedReply {
  const index = messages.findLastIndex(({ role, text }) => role === "user" && taskIn(text));
  const prompt = messages[index]?.text ?? "";
  const task = taskIn(prompt);
  if (!task) throw new Error("The model was asked with no task in the conversation.");
  const [job, lane] = task.job.split(" ");
  const calledTool = messages.slice(index).some(({ toolCalls }) => toolCalls.length > 0);
  if (job === "bash" && !calledTool)
    return { usage, tools: [{ name: "bash", args: { command: "sleep 0.2; echo ok" } }] };
  if (job === "delegate" && !calledTool) {
    const message = taskText(`${task.name}-delegated`, "stream");
    return { usage, tools: [{ name: DELEGATE_TOOL, args: { claw: lane, message } }] };
  }
  return { usage, text: replyTo(prompt), dripMs: job === "stream" ? 30 : undefined };
}
