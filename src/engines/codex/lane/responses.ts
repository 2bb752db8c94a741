// What the relay reads and changes in OpenAI's Responses API.
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { isContextOverflow } from "@earendil-works/pi-ai/utils/overflow";
import { type ModelFault, retryTime, statusMayPass } from "../../../policy/outage.ts";
import type { Streamed } from "../../../policy/overrun.ts";
import { excerpt } from "../../../system/text.ts";
import { SERVER_NAME } from "../../toolbox/mcp.ts";

export const NAMESPACE = `mcp__${SERVER_NAME}`;

type Offer = { tools?: { name?: string }[] };

export interface ModelRequest extends Offer {
  model: string;
  /** Newer models are offered their tools in items of the input. */
  input: (Offer & { type?: string; role?: string; content?: unknown })[];
}

export interface TokenCounts {
  input_tokens: number;
  output_tokens: number;
  input_tokens_details?: { cached_tokens?: number };
}

const oursOnly = <Holder extends Offer>(holder: Holder): Holder =>
  holder.tools ? { ...holder, tools: holder.tools.filter(({ name }) => name === NAMESPACE) } : holder;

/** Offers only our tools, and adds our instructions to Codex's, which it fixes when a conversation begins. */
export function shaped(request: ModelRequest, instructions: string): ModelRequest {
  const input = request.input.map(oursOnly).filter(({ tools }) => tools?.length !== 0);
  const conversation = input.findIndex(({ role }) => role !== "developer");
  const ours = { type: "message", role: "developer", content: [{ type: "input_text", text: instructions }] };
  return { ...oursOnly(request), input: input.toSpliced(conversation < 0 ? input.length : conversation, 0, ours) };
}

const event = (type: string, response: object): string => `data: ${JSON.stringify({ type, response })}\n\n`;

export const EMPTY_RESPONSE = event("response.completed", { id: "empty" });
/** The only way of saying so that Codex understands. */
export const OVERFLOW_RESPONSE = event("response.failed", { error: { code: "context_length_exceeded" } });

export const tellsOfOverflow = (body: string): boolean =>
  isContextOverflow({ stopReason: "error", errorMessage: body } as AssistantMessage);

const READ = /^data:.*?"response\.(\w+\.delta|output_item\.done|completed|incomplete|failed)"/s;

const kindOf = (type: string): Streamed =>
  type === "response.output_text.delta" ? "text" : type.includes("reasoning") ? "thinking" : "call";

function parsed(text: string) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export interface Finished {
  counts: TokenCounts | undefined;
  calls: number;
  /** It stopped at `max_output_tokens`. */
  cutOff: boolean;
}

/**
 * Gives a function that takes a streamed response in pieces of any size, and gives what Codex should get. That is the
 * same but for the last event: Codex would fail a response that was cut off, and `finished` may keep its size from it.
 */
export function streamFilter(
  finished: (response: Finished) => "show" | "hide",
  streamed: (kind: Streamed, piece: string) => void,
): (piece: Uint8Array) => string {
  const decoder = new TextDecoder();
  let unfinished = "";
  let calls = 0;

  function filter(line: string): string {
    const { type, item, response, delta } = (READ.test(line) && parsed(line.slice("data:".length))) || {};
    if (typeof delta === "string") streamed(kindOf(type), delta);
    if (item?.type?.endsWith("_call")) calls++;
    if (!response) return line;
    const cutOff = response.incomplete_details?.reason === "max_output_tokens";
    const hidden = finished({ counts: response.usage ?? undefined, calls, cutOff }) === "hide";
    if (!hidden && !cutOff) return line;
    const usage = hidden ? { ...response.usage, total_tokens: 0 } : response.usage;
    return `data: ${JSON.stringify({ type: cutOff ? "response.completed" : type, response: { ...response, usage } })}`;
  }

  return (piece) => {
    const [first, ...others] = decoder.decode(piece, { stream: true }).split("\n");
    const lines = [unfinished + first, ...others];
    unfinished = lines.pop() ?? "";
    return lines.map((line) => `${filter(line)}\n`).join("");
  };
}

export function httpFault(model: string, status: number, retryAfter: string | undefined, body: string): ModelFault {
  const { message = body, resets_at: resetsAt } = parsed(body)?.error ?? {};
  const now = Date.now();
  return {
    model,
    cause: `${status} ${excerpt(String(message), 500)}`,
    passing: statusMayPass(status, body),
    // A ChatGPT plan gives the end of its usage limit in the body.
    retryAt: retryTime(retryAfter, now) ?? (resetsAt * 1000 > now ? resetsAt * 1000 : undefined),
  };
}
