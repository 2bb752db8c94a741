// What is added to a turn's request, or taken from it, on its way out. None of it is stored in the transcript.

import type { AssistantMessage, Message } from "@earendil-works/pi-ai";
import { LAST_ROUND, REFLECT, stoppedAt, type TurnLimit } from "../../../prompts.ts";

/** Whether a part of a response says anything. */
export const isText = (part: AssistantMessage["content"][number]): boolean =>
  part.type === "text" && part.text.trim() !== "";

/** Every failure gets the same note each time, so the start of the request stays as the provider has cached it. */
export const withReflection = (messages: Message[]): Message[] =>
  messages.map((message) =>
    message.role === "toolResult" && message.isError
      ? { ...message, content: [...message.content, { type: "text", text: REFLECT }] }
      : message,
  );

export const withNote = (messages: Message[], content: string): Message[] => [
  ...messages,
  { role: "user", content, timestamp: Date.now() },
];

/** Pi declares tools in its system messages. */
export const asLastRound = (messages: Message[], limit: TurnLimit): Message[] =>
  withNote(
    messages.map((message) =>
      message.role === "system" ? { ...message, toolsAdded: undefined, toolsRemoved: undefined } : message,
    ),
    LAST_ROUND[limit],
  );

/** Some models call a tool even when none is on offer. The turn ends all the same. */
export function asLastReply(message: AssistantMessage, limit: TurnLimit): AssistantMessage {
  const content = message.content.filter((part) => part.type !== "toolCall");
  if (!content.some(isText)) content.push({ type: "text", text: stoppedAt(limit) });
  return Object.assign({ ...message, content, stopReason: "stop" as const }, { cutOffBy: limit });
}

/** What is kept of a response that we have cut: the start of its text, and no half of a call. */
export const asCutOff = (message: AssistantMessage, text: string, maxTokens: number): AssistantMessage => ({
  ...message,
  // Pi takes a response that stops short of its limit for a full context, and would compact and ask again.
  usage: { ...message.usage, output: maxTokens },
  content: [{ type: "text", text: text.toWellFormed() || "(The response was cut before it said anything.)" }],
  stopReason: "length",
  errorMessage: undefined,
});
