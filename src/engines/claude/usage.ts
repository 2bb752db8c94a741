import type { ModelUsage, SDKPartialAssistantMessage } from "@anthropic-ai/claude-agent-sdk";
import { ANTHROPIC_MODELS } from "@earendil-works/pi-ai/providers/anthropic.models";
import type { Endpoint } from "../../manifest/types.ts";
import { type Streamed, tokensIn } from "../../policy/overrun.ts";
import { TOKENS_PER_PRICE, type Usage } from "../meter.ts";

/** Each kind of token, by its name in a price, in Claude's totals and in a response. */
const KINDS = [
  ["input", "inputTokens", "input_tokens"],
  ["output", "outputTokens", "output_tokens"],
  ["cacheRead", "cacheReadInputTokens", "cache_read_input_tokens"],
  ["cacheWrite", "cacheCreationInputTokens", "cache_creation_input_tokens"],
] as const;

type Kind = (typeof KINDS)[number];
type Tokens = Record<Kind[0], number>;
/** By model, since the conversation began. */
export type Totals = Record<string, Pick<ModelUsage, Kind[1]>>;

const tokensBy = (count: (kind: Kind) => number): Tokens =>
  Object.fromEntries(KINDS.map((kind) => [kind[0], count(kind)])) as Tokens;

const sumOf = (totals: Totals): Tokens =>
  tokensBy(([, name]) => Object.values(totals).reduce((sum, usage) => sum + usage[name], 0));

export const nameOf = ({ provider, id }: Endpoint): string => `${provider}/${id}`;

/** Claude gives a cost only when a turn has ended, which is too late for a cap. */
export const priceOf = ({ id, cost }: Endpoint): Tokens | undefined =>
  cost ?? Object.values(ANTHROPIC_MODELS).find((model) => model.id === id)?.cost;

/** What an event adds to the response. */
export function pieceIn(event: SDKPartialAssistantMessage["event"]): [Streamed, string] | undefined {
  const delta = event.type === "content_block_delta" ? event.delta : undefined;
  if (delta?.type === "text_delta") return ["text", delta.text];
  if (delta?.type === "thinking_delta") return ["thinking", delta.thinking];
  return delta?.type === "input_json_delta" ? ["call", delta.partial_json] : undefined;
}

/** Counts each response as it ends, and on `settle` those that were not streamed to us, such as a summary. */
export class Tally {
  readonly #endpoint: Endpoint;
  #counted: Tokens;
  #response: Tokens | undefined;
  /** Of the response, since its usage was last told. */
  #characters = 0;

  /** `before` is what Claude's totals start from. */
  constructor(endpoint: Endpoint, before: Totals) {
    this.#endpoint = endpoint;
    this.#counted = sumOf(before);
  }

  /** Gives the usage of a response that has ended with this event, or had broken off before it. */
  follow(event: SDKPartialAssistantMessage["event"]): Usage | undefined {
    const ended = event.type === "message_stop" || event.type === "message_start" ? this.#end() : undefined;
    const usage = event.type === "message_start" ? event.message.usage : event.type === "message_delta" && event.usage;
    if (usage) this.#response = tokensBy(([kind, , name]) => usage[name] || (this.#response?.[kind] ?? 0));
    // The count of the output comes only at the end, which a stream that is cut never reaches.
    this.#characters = usage ? 0 : this.#characters + (pieceIn(event)?.[1].length ?? 0);
    if (this.#response) this.#response.output = Math.max(this.#response.output, tokensIn(this.#characters));
    return ended;
  }

  settle(totals: Totals): Usage | undefined {
    const [all, open] = [sumOf(totals), this.#response];
    const rest = tokensBy(([kind]) => Math.max(all[kind] - this.#counted[kind], open?.[kind] ?? 0));
    this.#response = undefined;
    this.#counted = all;
    return this.#usageOf(rest);
  }

  #end(): Usage | undefined {
    const tokens = this.#response;
    this.#response = undefined;
    if (tokens) this.#counted = tokensBy(([kind]) => this.#counted[kind] + tokens[kind]);
    return tokens && this.#usageOf(tokens);
  }

  #usageOf(tokens: Tokens): Usage | undefined {
    const [input, price] = [tokens.input + tokens.cacheRead + tokens.cacheWrite, priceOf(this.#endpoint)];
    if (input + tokens.output === 0) return undefined;
    const cost = price ? KINDS.reduce((sum, [kind]) => sum + tokens[kind] * price[kind], 0) / TOKENS_PER_PRICE : null;
    return { model: nameOf(this.#endpoint), input, output: tokens.output, cost };
  }
}
