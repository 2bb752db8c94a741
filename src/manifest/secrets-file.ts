import { parseEnv } from "node:util";
import type { Findings } from "./findings.ts";
import { VARIABLE_NAME } from "./references.ts";

/** One line, or several if a quoted value spans them. */
const ENTRY = /[^\n=#]*=[ \t]*(?:"[^"]*"|'[^']*'|`[^`]*`)[^\n]*\n?|[^\n]+\n?|\n/g;
const ASSIGNMENT = new RegExp(String.raw`^(?:export\s+)?(${VARIABLE_NAME})\s*=(.*)$`, "s");

/** A quoted or bare value, and perhaps a comment. A bare `a#b` is refused: shells keep the `#b`, and Node drops it. */
const VALUE = /^("[^"]*"|'[^']*'|`[^`]*`|[^"'`#\u201c\u201d\u2018\u2019][^#]*|)(?:\s+#.*)?$/;

/**
 * The variables that claw.env sets. `parseEnv` gets one value at a time, because on a whole file it loses some in
 * silence: Node 20 joins a stray line to the next name, and Node 24 takes the line after `NAME= ` for its value.
 */
export function parseSecretsFile(text: string, findings: Pick<Findings, "errorElsewhere">): Map<string, string> {
  const variables = new Map<string, string>();
  let nextLine = 1;
  for (const [entry] of text.replace(/\r\n?/g, "\n").matchAll(ENTRY)) {
    const line = nextLine;
    nextLine += entry.split("\n").length - 1;
    const statement = entry.trim();
    if (statement === "" || statement.startsWith("#")) continue;
    const refuse = (why: string) => findings.errorElsewhere(`claw.env:${line}:1: ${why}`);
    const [, name, rest = ""] = ASSIGNMENT.exec(statement) ?? [];
    const written = /^\s+#/.test(rest) ? "" : VALUE.exec(rest.trim())?.[1];
    if (name === undefined || statement.includes("\0")) {
      refuse("a line must be NAME=value, a # comment or blank");
    } else if (written === undefined) {
      refuse(`${name}: the value must be in a pair of straight quotes, or have no # and no quote at its start`);
    } else {
      const value = parseEnv(`VALUE=${written.trim()}`).VALUE ?? "";
      const earlier = variables.get(name);
      if (value === "") continue;
      if (earlier === undefined || earlier === value) variables.set(name, value);
      else refuse(`${name}: is given twice with different values; keep one`);
    }
  }
  return variables;
}
