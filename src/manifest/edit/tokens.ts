import { createScanner, type Node } from "jsonc-parser";

export interface Span {
  start: number;
  end: number;
}

export interface Token extends Span {
  text: string;
}

export const spanOf = ({ offset, length }: Node): Span => ({ start: offset, end: offset + length });

export const isComment = ({ text }: Token): boolean => text.startsWith("/");

/** Comments included, white space left out. The span must not begin inside a token. */
export function tokensIn(text: string, span: Span): Token[] {
  const scanner = createScanner(text);
  scanner.setPosition(span.start);
  const tokens: Token[] = [];
  for (let start = span.start; start < span.end; start = scanner.getPosition()) {
    scanner.scan();
    const end = scanner.getPosition();
    if (/\S/.test(text.charAt(start))) tokens.push({ start, end, text: text.slice(start, end) });
  }
  return tokens;
}

/** The commas and comments between a child and the next, or the closing bracket. Index -1 is the opening one. */
export function tokensAfter(text: string, container: Node, index: number): Token[] {
  const [child, next] = [container.children?.[index], container.children?.[index + 1]];
  const start = child ? spanOf(child).end : container.offset + 1;
  return tokensIn(text, { start, end: next?.offset ?? spanOf(container).end - 1 });
}

export const commaAfter = (text: string, container: Node, index: number): Token | undefined =>
  tokensAfter(text, container, index).find((token) => token.text === ",");

export const splice = (text: string, { start, end }: Span, inserted = ""): string =>
  text.slice(0, start) + inserted + text.slice(end);

export const hasLineBreak = (text: string): boolean => /[\r\n]/.test(text);

/** What stands on the same line before `offset`. */
export function lineBefore(text: string, offset: number): string {
  const before = text.slice(0, offset);
  return before.slice(Math.max(before.lastIndexOf("\n"), before.lastIndexOf("\r")) + 1);
}
