/** Low for most tokenizers, so that only a prompt that surely can't fit is refused. */
const BYTES_PER_TOKEN = 4;
/** For the system prompt and the start of a reply. */
const RESERVED_TOKENS = 6000;

/** Why a prompt can't fit a model's context, if it can't. */
export function tooLargeFor(contextWindow: number, text: string): string | undefined {
  const tokens = Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
  if (tokens + Math.min(RESERVED_TOKENS, contextWindow / 4) <= contextWindow) return undefined;
  return (
    `The message is about ${tokens} tokens, and the model's context holds ${contextWindow}, its instructions and reply included. ` +
    "Put the text in a file in the worker's folder and name that file."
  );
}

/** For a reply, which its reader has no way to ask for again: as much of it as takes half of the context. */
export function cutToFit(contextWindow: number, text: string): string {
  if (!tooLargeFor(contextWindow, text)) return text;
  const kept = Buffer.from(text).toString("utf8", 0, Math.floor(contextWindow / 2) * BYTES_PER_TOKEN);
  return `${kept}\n\n[The rest was cut, since it does not fit your context. Ask for a shorter reply, or for a file.]`;
}
