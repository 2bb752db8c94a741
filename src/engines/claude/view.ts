// How a conversation looks in the pane.
import { styleText } from "node:util";
import { type Component, Markdown, type MarkdownTheme, Spacer, Text, truncateToWidth } from "@earendil-works/pi-tui";
import { excerpt, printable } from "../../system/text.ts";
import type { Entry } from "../hosted/agent.ts";
import { REFLECT } from "../prompts.ts";

const RESULT_LINES = 4;
const PROMPT_CHARACTERS = 4000;
const REPLY_CHARACTERS = 50_000;
const LINE_CHARACTERS = 400;

export const style =
  (format: Parameters<typeof styleText>[0]) =>
  (text: string): string =>
    styleText(format, text);
export const dim = style("dim");

const MARKDOWN: MarkdownTheme = {
  heading: style("bold"),
  link: style("blue"),
  linkUrl: dim,
  code: style("cyan"),
  codeBlock: style("green"),
  codeBlockBorder: dim,
  quote: style("italic"),
  quoteBorder: dim,
  hr: dim,
  listBullet: style("cyan"),
  bold: style("bold"),
  italic: style("italic"),
  strikethrough: style("strikethrough"),
  underline: style("underline"),
};

/** Of a huge text only the end is drawn, or the lane would freeze. */
export const markdown = (text: string): Markdown =>
  new Markdown(printable(text.length > REPLY_CHARACTERS ? `…${text.slice(-REPLY_CHARACTERS)}` : text), 1, 0, MARKDOWN);

/** Lines that are cut at the pane's edge. */
export const clipped = (lines: () => string[]): Component => ({
  render: (width) => lines().map((line) => truncateToWidth(` ${line}`, width, "…")),
  invalidate() {},
});

export const paragraph = (text: string, paint = dim): Component[] => [
  new Spacer(1),
  new Text(paint(printable(text)), 1, 0),
];

function resultLines(text: string, isError: boolean): string[] {
  const lines = text.replace(REFLECT, "").trimEnd().split("\n");
  const shown = lines
    .slice(0, RESULT_LINES)
    .map((line) => printable(line.slice(0, LINE_CHARACTERS)).replaceAll("\t", "  "));
  const rest = lines.length > RESULT_LINES ? [`… ${lines.length - RESULT_LINES} more lines`] : [];
  return [...shown, ...rest].map((line) => (isError ? style("red") : dim)(`  ${line}`));
}

export function viewOf(entry: Entry): Component[] {
  switch (entry.type) {
    case "prompt": {
      const cut = entry.text.length > PROMPT_CHARACTERS ? "…" : "";
      return paragraph(`> ${entry.text.slice(0, PROMPT_CHARACTERS)}${cut}`, style(["bold", "cyan"]));
    }
    case "text":
    case "reply":
      return [new Spacer(1), markdown(entry.text)];
    case "call": {
      const { command, path, pattern } = entry.args;
      const subject = excerpt(String(command ?? pattern ?? path ?? JSON.stringify(entry.args)), LINE_CHARACTERS);
      const line = `${style("yellow")(printable(entry.name))} ${printable(subject)}`;
      return [new Spacer(1), clipped(() => [line])];
    }
    case "result": {
      const lines = resultLines(entry.text, entry.isError);
      // An error's remedy comes at its end.
      return [entry.isError ? new Text(lines.join("\n"), 1, 0) : clipped(() => lines)];
    }
    case "compaction":
      return paragraph("The conversation was compacted.");
  }
}
