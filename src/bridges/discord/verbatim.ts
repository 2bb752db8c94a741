import { printable } from "../../system/text.ts";

/**
 * Shows a text as it is. Backticks are kept apart, so that none can end the block, and characters that can't be seen
 * or that reorder others are spelt out.
 */
export function verbatim(text: string): string {
  const visible = printable(text).replace(/\p{Cf}/gu, (mark) => `<U+${mark.codePointAt(0)?.toString(16)}>`);
  return `\`\`\`\n${visible.replace(/`(?=`)/g, "`\u200b")}\n\`\`\``;
}
