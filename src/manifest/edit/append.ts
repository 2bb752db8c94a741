// jsonc-parser's `modify` would lay out the neighbouring lines anew, and hand the last entry's comment to the new one.
import type { Node } from "jsonc-parser";
import { commaAfter, hasLineBreak, lineBefore, spanOf, splice, tokensAfter } from "./tokens.ts";

/** How a new line starts, and what one more level adds to that. */
interface Layout {
  newLine: string;
  step: string;
}

const isContainer = (value: unknown): value is object => typeof value === "object" && value !== null;

/** Without a layout, all on one line. A list of single values always is. */
export function render(value: unknown, layout?: Layout): string {
  if (!isContainer(value)) return JSON.stringify(value);
  const isList = Array.isArray(value);
  const inner = layout && (!isList || value.some(isContainer)) ? deeper(layout) : undefined;
  const entries = Object.entries(value).map(([key, item]) => entryText(isList ? undefined : key, item, inner));
  const [open, close] = isList ? "[]" : "{}";
  if (entries.length === 0) return `${open}${close}`;
  if (inner) return `${open}${entries.map((entry) => inner.newLine + entry).join(",")}${layout?.newLine}${close}`;
  return isList ? `[${entries.join(", ")}]` : `{ ${entries.join(", ")} }`;
}

const deeper = ({ newLine, step }: Layout): Layout => ({ newLine: newLine + step, step });

const entryText = (key: string | undefined, value: unknown, layout?: Layout): string =>
  `${key === undefined ? "" : `${JSON.stringify(key)}: `}${render(value, layout)}`;

/** The layout of the line on which a node starts. */
function layoutAt(text: string, { offset }: Node): Layout {
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? "\n";
  const indent = /^[ \t]*/.exec(lineBefore(text, offset))?.[0];
  return { newLine: lineEnd + indent, step: /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  " };
}

const opensLine = (text: string, { offset }: Node): boolean => lineBefore(text, offset).trim() === "";

function fillEmpty(text: string, container: Node, key: string | undefined, value: unknown): string {
  const start = tokensAfter(text, container, -1).at(-1)?.end ?? container.offset + 1;
  const gap = { start, end: spanOf(container).end - 1 };
  const outer = layoutAt(text, container);
  const onLines = (closing: string) => deeper(outer).newLine + entryText(key, value, deeper(outer)) + closing;
  const space = text.slice(gap.start, gap.end);
  if (hasLineBreak(space)) return splice(text, gap, onLines(space));
  // Lines are opened only where the file has them: among entries that share a line, the new one does too.
  const holder = container.parent?.type === "property" ? container.parent : container;
  if (opensLine(text, holder)) return splice(text, gap, onLines(outer.newLine));
  return splice(text, gap, key === undefined ? render(value) : ` ${entryText(key, value)} `);
}

/** Adds a last entry, laid out as the one before it is. `key` is for an object. */
export function appendChild(text: string, container: Node, key: string | undefined, value: unknown): string {
  const index = (container.children?.length ?? 0) - 1;
  const last = container.children?.[index];
  if (!last) return fillEmpty(text, container, key, value);

  const { end } = spanOf(last);
  const comma = commaAfter(text, container, index);
  let anchor = comma?.end ?? end;
  let ownLine = opensLine(text, last);
  // A comment on the last entry's line belongs to it.
  for (const token of tokensAfter(text, container, index)) {
    if (token.start < anchor) continue;
    if (hasLineBreak(text.slice(anchor, token.start))) break;
    anchor = token.end;
    ownLine ||= token.text.startsWith("//");
  }
  const layout = ownLine ? layoutAt(text, last) : undefined;
  const compact = last.type === "object" && !hasLineBreak(text.slice(last.offset, end));
  const entry = (layout?.newLine ?? " ") + entryText(key, value, compact ? undefined : layout);
  const added = splice(text, { start: anchor, end: anchor }, comma ? `${entry},` : entry);
  return comma ? added : splice(added, { start: end, end }, ",");
}
