import { createHash } from "node:crypto";
import type { AssistantMessage, Message } from "@earendil-works/pi-ai";
import type { Link } from "../../../link.ts";
import type { ModelRequest } from "./attempt.ts";
import { modelName, type Target } from "./models.ts";
import { isText } from "./shaping.ts";

export const NO_USAGE: AssistantMessage["usage"] = {
  input: 0,
  output: 0,
  cacheRead: 0,
  cacheWrite: 0,
  totalTokens: 0,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
};

/** A message less its bookkeeping, such as times and token counts, which the provider never sees. */
function asSent(message: Message): unknown {
  const { role, content } = message;
  if (message.role === "system") return [role, content, message.sections, message.toolsAdded, message.toolsRemoved];
  if (message.role === "toolResult") return [role, content, message.toolCallId, message.toolName, message.isError];
  return [role, content, message.role === "assistant" && message.stopReason];
}

/** Whole responses to whole requests. They are kept by the supervisor, since a hit needs another conversation. */
export class ResponseCache {
  readonly #link: Link<unknown>;
  readonly #extensions: string[];

  /** An extension may rewrite a request after it has passed here, so they are part of the key. */
  constructor(link: Link<unknown>, extensions: string[]) {
    this.#link = link;
    this.#extensions = extensions;
  }

  keyOf({ context, options }: ModelRequest, { model }: Target): string {
    const { temperature, reasoning } = options;
    const parameters = [modelName(model), model.baseUrl, model.maxTokens, model.input, temperature, reasoning];
    const request = [parameters, this.#extensions, context.messages.map(asSent)];
    return createHash("sha256").update(JSON.stringify(request)).digest("hex");
  }

  async get(key: string): Promise<AssistantMessage | undefined> {
    const found = await this.#link.request("lane.cached", { key });
    if (typeof found !== "string") return undefined;
    return { ...JSON.parse(found), responseId: undefined, usage: NO_USAGE, timestamp: Date.now(), cached: true };
  }

  /** A tool call is an action, and must come from the model each time. */
  put(key: string, message: AssistantMessage): void {
    const { stopReason, content } = message;
    const complete = stopReason === "stop" && content.some(isText);
    if (!complete || content.some(({ type }) => type === "toolCall")) return;
    // One that is too large for the socket is not kept.
    this.#link.request("lane.cache", { key, response: JSON.stringify(message) }).catch(() => {});
  }
}
