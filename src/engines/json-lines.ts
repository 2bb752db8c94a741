// Files of one JSON object a line, as transcripts and journals are, and what a failed write leaves in them.
import { existsSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { replaceFile } from "../system/replace-file.ts";
import { plural } from "../system/text.ts";

export interface JsonLines<Row> {
  rows: Row[];
  /** The lines that were not whole. */
  torn: number;
}

function parsed(text: string): { type?: unknown; timestamp?: unknown } | undefined {
  try {
    const value = JSON.parse(text);
    return typeof value?.type === "string" ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A write that follows a torn one goes on in the same line, and is whole. Unlike a part of a row, it has a time. */
function rowAtEndOf(line: string): unknown[] {
  for (const { index } of line.matchAll(/\{"(?:type|parentUuid|timestamp)":/g)) {
    const row = parsed(line.slice(index));
    if (row?.timestamp !== undefined) return [row];
  }
  return [];
}

/** Those that are not blank. The whole file may be longer than a string can be. */
function* linesIn(bytes: Buffer): Generator<string> {
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = bytes.indexOf("\n", start);
    if (end < 0) end = bytes.length;
    const line = bytes.toString("utf8", start, end);
    if (line.trim() !== "") yield line;
  }
}

export function jsonLinesIn<Row>(bytes: Buffer): JsonLines<Row> {
  const rows: unknown[] = [];
  let torn = 0;
  for (const line of linesIn(bytes)) {
    const row = parsed(line);
    if (row) rows.push(row);
    else {
      torn++;
      rows.push(...rowAtEndOf(line));
    }
  }
  return { rows: rows as Row[], torn };
}

/** A missing file has no rows. */
export const readJsonLines = <Row>(path: string): JsonLines<Row> =>
  jsonLinesIn(existsSync(path) ? readFileSync(path) : Buffer.alloc(0));

/** Replaces the file whole or not at all. */
export function writeJsonLines(path: string, rows: unknown[]): void {
  replaceFile(path, Buffer.concat(rows.map((row) => Buffer.from(`${JSON.stringify(row)}\n`))), { flush: true });
}

/** As `writeJsonLines`, and the lines that could not be read are kept beside the file, where a person can read them. */
export function healJsonLines(path: string, rows: unknown[]): void {
  const bytes = readFileSync(path);
  const torn = [...linesIn(bytes)].filter((line) => !parsed(line));
  // The size tells one healing from another, and gives a second try the same name.
  if (torn.length > 0) replaceFile(`${path}.${bytes.length}.torn`, `${torn.join("\n")}\n`, { flush: true });
  writeJsonLines(path, rows);
}

/** For the timeline. */
export const lossText = (path: string, lines: number): string =>
  `${plural(lines, "line")} of ${basename(path)} ${lines === 1 ? "was" : "were"} torn or never written; the rest of the conversation is kept`;
