import { fstatSync, writeFileSync } from "node:fs";
import { printable } from "../system/text.ts";
import { writing } from "../system/write-failure.ts";

const COLOURS = { bold: 1, dim: 2, inverse: 7, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Colour = keyof typeof COLOURS;

const colourful = (): boolean => process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb";

/** Text from anywhere, made safe for stdout and coloured if that is a terminal. */
export const paint = (text: string, colour?: Colour): string =>
  colour && colourful() ? `\x1b[${COLOURS[colour]}m${printable(text)}\x1b[0m` : printable(text);

let intoFile: boolean | undefined;

/** Writes a line that is already safe, such as one built with `paint`. */
export function printPainted(line: string): void {
  intoFile ??= fstatSync(1).isFile();
  // For a file, Node's stream takes a write that a full disk has cut short for a whole one.
  if (intoFile) writing("standard output", () => writeFileSync(1, Buffer.from(`${line}\n`)));
  else process.stdout.write(`${line}\n`);
}

/** A result. Control characters are shown, never obeyed. */
export const print = (text: string): void => printPainted(printable(text));

/** Progress, a notice or an error. */
export function say(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** One exact value on one line. JSON leaves DEL and the C1 controls raw, so they are escaped here. */
export function printJson(value: unknown): void {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  printPainted(JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029]/g, escaped));
}

export type Cell = string | [text: string, colour: Colour | undefined];

export const heading = (...titles: string[]): Cell[] => titles.map((title) => [title, "dim"]);

/** Aligned columns. Only the last may hold wide characters or several lines. */
export function printTable(rows: Cell[][]): void {
  const cells = rows.map((row) => row.map((cell) => (typeof cell === "string" ? ([cell, undefined] as const) : cell)));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, [text]] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, text.length);
  }
  const lines = cells.map((row) =>
    row
      .map(([text, colour], column) =>
        column === row.length - 1
          ? paint(text.replaceAll("\n", "\n    "), colour)
          : paint(text, colour) + " ".repeat((widths[column] ?? 0) - text.length),
      )
      .join("  ")
      .trimEnd(),
  );
  printPainted(lines.join("\n"));
}
