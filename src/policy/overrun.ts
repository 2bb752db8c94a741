// When a response that is still streaming must be cut. A server may ignore maxTokens, and tells its count only at the end.

const CHARACTERS_PER_TOKEN = 4;
/** Text that is heavily indented has longer tokens, and a server that keeps to maxTokens must not be cut short of it. */
const SLACK = 1.5;
/** Some providers allow thinking on top of maxTokens. */
const THINKING_TOKENS = 32_768;
/** A response of an ordinary length is finished, however little of the budget is left. */
const GRACE_TOKENS = 8192;

export const tokensIn = (characters: number): number => Math.ceil(characters / CHARACTERS_PER_TOKEN);

/** `call` is a tool call's arguments. */
export type Streamed = "text" | "thinking" | "call";

export type Overrun = "maxTokens" | "budget";

/** Follows one response. */
export class StreamCount {
  readonly #maxTokens: number;
  readonly #affordable: number;
  readonly #characters = { text: 0, thinking: 0, call: 0 };
  /** What the model has said, up to the limit. */
  text = "";

  /** `affordable` is the output that the daily budgets have room for, in tokens. */
  constructor(maxTokens: number, affordable: number) {
    this.#maxTokens = Math.ceil(maxTokens * SLACK);
    this.#affordable = Math.max(affordable, GRACE_TOKENS);
  }

  /** Gives the limit that the response has passed, if it has. */
  add(kind: Streamed, piece: string): Overrun | undefined {
    if (kind === "text") this.text += piece.slice(0, this.#maxTokens * CHARACTERS_PER_TOKEN - this.text.length);
    this.#characters[kind] += piece.length;
    const { text, thinking, call } = this.#characters;
    if (tokensIn(text + call) + Math.max(0, tokensIn(thinking) - THINKING_TOKENS) > this.#maxTokens) return "maxTokens";
    return tokensIn(text + call + thinking) > this.#affordable ? "budget" : undefined;
  }
}

/** For the timeline. */
export const cutText = (model: string, by: Overrun): string =>
  `a response of ${model} was cut, as it ran past ${by === "budget" ? "the daily budget" : by}`;
