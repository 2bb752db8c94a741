// The prompts of a chaos run, and the model that acts them out. Every reply names the prompt that it answers.
import type { ModelRequest, StreamedReply } from "../../test/rig/model-server.ts";
import type { Turn } from "../../test/rig/wires.ts";

export const DELEGATE_TOOL = "message_clawa";

export type Job = "reply" | "stream" | "bash" | `delegate ${string}`;

export const taskText = (name: string, job: Job): string => `Task ${name}: ${job}`;

const TASK = /^Task (\S+): (.+)$|^\[(?:Reply from \S+ to your|Your) request ([\w-]+)/gm;

/** Each is a lane's request or the reply to one. A hidden prompt has none, and an agent may join prompts into one text. */
export const tasksIn = (text: string): { name: string; job: string }[] =>
  [...text.matchAll(TASK)].map(([, name, job, request]) =>
    request ? { name: `outcome-of-${request}`, job: "reply" } : { name, job },
  );

/** Claude may put a steer into a tool's result. */
const tasksOf = ({ role, text }: Turn) => (role === "assistant" ? [] : tasksIn(text));

export const tasksToldIn = ({ messages }: ModelRequest): string[] => messages.flatMap(tasksOf).map(({ name }) => name);

/** The id of the request whose outcome this text brings back. */
export const returnedRequest = (text: string): string | undefined =>
  /^\[(?:Reply from \S+ to your|Your) request ([\w-]+)/.exec(text)?.[1];

export const replyTo = (text: string): string => `This is the answer to ${tasksIn(text).at(-1)?.name} and no other.`;

/** A small count keeps an agent from compacting, however long the run. */
const usage = { input: 1000 };

export function actOut({ messages }: ModelRequest): StreamedReply {
  const index = messages.findLastIndex((message) => tasksOf(message).length > 0);
  const prompt = messages[index]?.text ?? "";
  const task = tasksIn(prompt).at(-1);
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
