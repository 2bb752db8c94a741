/** Low for most tokenizers, so that only a prompt that surely can't fit is refused. */
const BYTES_PER_TOKEN = 4;

/** Why a prompt can't fit a model's context, if it can't. */
export function tooLargeFor(contextWindow: number, text: string): string | undefined {
  const tokens = Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
  if (tokens < contextWindow) return undefined;
  return (
    `The message is about ${tokens} tokens, and the model's context holds ${contextWindow}. ` +
    "Put the text in a file in the worker's folder and name that file."
  );
}
