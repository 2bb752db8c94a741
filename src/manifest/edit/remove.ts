// jsonc-parser's `modify` would also remove the comments between an entry and its neighbour.
import type { Node } from "jsonc-parser";
import { commaAfter, isComment, lineBefore, type Span, spanOf, splice, type Token, tokensIn } from "./tokens.ts";

/** Joins the tokens that only white space parts. */
function runsOf(text: string, tokens: Token[]): Span[] {
  const runs: Span[] = [];
  for (const { start, end } of tokens) {
    const last = runs.at(-1);
    if (last && text.slice(last.end, start).trim() === "") last.end = end;
    else runs.push({ start, end });
  }
  return runs;
}

/** Takes the run's line with it if nothing else is there, and otherwise the spaces on one side. */
function erase(text: string, { start, end }: Span): string {
  const before = lineBefore(text, start);
  const [, spaces = "", lineEnd] = /^([ \t]*)(\r\n?|\n)?/.exec(text.slice(end)) ?? [];
  const opensLine = before.trim() === "";
  if (opensLine && lineEnd)
    return splice(text, { start: start - before.length, end: end + spaces.length + lineEnd.length });
  if (opensLine || (text[end - 1] === "," && /^[^\s\]}]/.test(text.charAt(end + spaces.length)))) {
    return splice(text, { start, end: end + spaces.length });
  }
  return splice(text, { start: start - (before.length - before.trimEnd().length), end });
}

/** Removes one entry of an object or list, and one comma. Every comment stays, even those inside the entry. */
export function removeChild(text: string, container: Node, index: number): string {
  const child = container.children?.[index];
  if (!child) return text;
  const comma = commaAfter(text, container, index);
  const tokens = [...tokensIn(text, spanOf(child)).filter((token) => !isComment(token)), ...(comma ? [comma] : [])];
  const without = runsOf(text, tokens).reduceRight(erase, text);
  const nowTrailing = comma ? undefined : commaAfter(text, container, index - 1);
  return nowTrailing ? splice(without, nowTrailing) : without;
}
