// When a response that is still streaming must be cut. A server may ignore maxTokens, and tells its count only at the end.

const CHARACTERS_PER_TOKEN = 4;
/** Some text has longer tokens, and a server that keeps to maxTokens must not be cut short of it. */
const SLACK = 1.5;
/** Each counts as one character against maxTokens: indentation, a ruled line, or a letter that a server has escaped. */
const DENSE = /([\s=_*-])\1{1,15}|\\u[0-9a-f]{4}/gi;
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
  /** All that has come, with nothing counted as less, as the usage of a cut response is estimated. */
  #received = 0;
  /** What the model has said, up to the limit. */
  text = "";

  /** `affordable` is the output that the daily budgets have room for, in tokens. */
  constructor(maxTokens: number, affordable: number) {
    this.#maxTokens = Math.ceil(maxTokens * SLACK);
    this.#affordable = Math.max(affordable, GRACE_TOKENS);
  }

  /** Gives the limit that the response has passed, if it has. */
  add(kind: Streamed, piece: string): Overrun | undefined {
    const { length } = piece.replace(DENSE, "x");
    const room = this.#maxTokens * CHARACTERS_PER_TOKEN - this.#characters.text;
    if (kind === "text" && room > 0) this.text += piece.slice(0, room + piece.length - length);
    this.#characters[kind] += length;
    this.#received += piece.length;
    const { text, thinking, call } = this.#characters;
    if (tokensIn(text + call) + Math.max(0, tokensIn(thinking) - THINKING_TOKENS) > this.#maxTokens) return "maxTokens";
    return tokensIn(this.#received) > this.#affordable ? "budget" : undefined;
  }
}

/** For the timeline. */
export const cutText = (model: string, by: Overrun): string =>
  `a response of ${model} was cut, as it ran past ${by === "budget" ? "the daily budget" : by}`;
