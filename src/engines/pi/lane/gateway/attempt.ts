import type {
  AssistantMessage,
  AssistantMessageEvent,
  Message,
  ModelsSimpleStreamOptions,
  ProviderResponse,
} from "@earendil-works/pi-ai";
import { isRetryableAssistantError } from "@earendil-works/pi-ai/utils/retry";
import type { ModelRuntime } from "@earendil-works/pi-coding-agent";
import { blamesRequest } from "../../../../policy/fallback.ts";
import { type ModelFault, retryTime, statusMayPass } from "../../../../policy/outage.ts";
import { type Overrun, StreamCount } from "../../../../policy/overrun.ts";
import { LONGEST_TIMER_MS } from "../../../../system/calendar.ts";
import { excerpt } from "../../../../system/text.ts";
import { modelName, type Target } from "./models.ts";

/** Shorter keys are stand-ins for servers that want none, and would blank out ordinary words. */
const SHORTEST_SECRET = 8;

export interface ModelRequest {
  send: ModelRuntime["streamSimple"];
  /** The session's model, which Pi takes the request to be for. */
  selected: Target["model"];
  /** The key that Pi finds for a target that has none of its own. */
  keyOf(model: Target["model"]): Promise<string | undefined>;
  context: { messages: Message[] };
  options: ModelsSimpleStreamOptions;
  stallTimeoutMs: number;
  /** Nobody needs its reply to say anything. */
  mayBeEmpty?: boolean;
  /** Gets each event but the last. */
  forward(event: AssistantMessageEvent): void;
}

export interface Attempted {
  message: AssistantMessage;
  fault?: ModelFault;
  /** Set if we ended the stream. `text` is as much of the response as may be kept. */
  cut?: { by: Overrun; text: string };
}

const STREAMED = { text_delta: "text", thinking_delta: "thinking", toolcall_delta: "call" } as const;

/** One request to one target, for at most `affordable` tokens of output. An abort by the caller is no fault. */
export async function attempt(
  request: ModelRequest,
  { model, apiKey }: Target,
  affordable: number,
): Promise<Attempted> {
  const { options, stallTimeoutMs } = request;
  const maxTokens = Math.min(options.maxTokens ?? model.maxTokens, model.maxTokens);
  const count = new StreamCount(maxTokens, affordable);
  const [stall, overrun] = [new AbortController(), new AbortController()];
  // Timed on what the model produces: a server can keep a dead stream open with keep-alive bytes.
  const timer = setTimeout(() => stall.abort(), Math.min(stallTimeoutMs, LONGEST_TIMER_MS));
  let response: ProviderResponse | undefined;
  const stream = request.send(model, request.context, {
    ...options,
    apiKey,
    maxTokens,
    signal: AbortSignal.any([stall.signal, overrun.signal, ...(options.signal ? [options.signal] : [])]),
    onResponse(received, from) {
      response = received;
      return options.onResponse?.(received, from);
    },
  });
  for await (const event of stream) {
    timer.refresh();
    const passed = "delta" in event && count.add(STREAMED[event.type], event.delta);
    if (passed) overrun.abort(passed);
    if (event.type !== "done" && event.type !== "error" && !overrun.signal.aborted) request.forward(event);
  }
  clearTimeout(timer);
  const message = await stream.result();
  // A response that has come whole is paid for, and a budget gains nothing by dropping it.
  const isCut = overrun.signal.aborted && (overrun.signal.reason === "maxTokens" || message.stopReason === "aborted");
  if (isCut && !options.signal?.aborted) return { message, cut: { by: overrun.signal.reason, text: count.text } };
  if (options.signal?.aborted || (message.stopReason !== "error" && message.stopReason !== "aborted"))
    return { message };

  const raw = message.errorMessage ?? "the request failed";
  // Providers quote a key that they reject.
  const key = apiKey ?? (await request.keyOf(model).catch(() => undefined));
  const said = key && key.length >= SHORTEST_SECRET ? raw.replaceAll(key, "***") : raw;
  message.errorMessage = said;
  const cause = excerpt(plainWords(said), 500);
  const fault = { model: modelName(model), cause, passing: isRetryableAssistantError(message) };
  if (stall.signal.aborted) {
    return { message, fault: { ...fault, cause: `nothing came for ${stallTimeoutMs / 1000} s`, passing: true } };
  }
  if (!response || response.status < 400) return { message, fault };
  const { status } = response;
  const retryAt = retryTime(response.headers["retry-after"], Date.now());
  return {
    message,
    fault: { ...fault, passing: statusMayPass(status, said), final: blamesRequest(status, said), retryAt },
  };
}

/** Pi's error is often a status and the response's JSON. The message inside is what a person needs. */
function plainWords(error: string): string {
  const start = error.indexOf("{");
  try {
    const body = JSON.parse(error.slice(start));
    const message = body.error?.message ?? body.message;
    return typeof message === "string" ? `${error.slice(0, start).replace(/:? *$/, "")} ${message}` : error;
  } catch {
    return error;
  }
}
