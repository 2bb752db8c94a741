import { type Node, type ParseError, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import type { Findings } from "./findings.ts";

export const MAX_NESTING = 32;

const OPTIONS = { allowTrailingComma: true };

/** None quotes the text, which may be a key. */
const EXPLANATIONS: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'this is not JSON; keys and text take straight "double quotes", and only plain spaces go between',
  PropertyNameExpected: 'expected a key in "double quotes"',
  ValueExpected: "expected a value",
  ColonExpected: "expected a colon after the key",
  CommaExpected: "expected a comma before this",
  CloseBraceExpected: "expected a closing }",
  CloseBracketExpected: "expected a closing ]",
  EndOfFileExpected: "expected the file to end; the manifest is one object in { }",
  UnexpectedEndOfComment: "this comment has no closing */",
  UnexpectedEndOfString: "this text has no closing quote on its line; write a line break as \\n",
  UnexpectedEndOfNumber: "this number is incomplete",
  InvalidUnicode: "\\u must be followed by four hex digits; write a backslash as \\\\",
  InvalidEscapeCharacter: "this text has an unknown escape; write a backslash as \\\\",
  InvalidCharacter: "this text holds a control character; write a tab as \\t",
};

/** The parser recurses, so this stops it before the stack would. */
function refuseDeepNesting(text: string, findings: Findings): void {
  const enter = (offset: number, _length: number, _line: number, _column: number, path: () => unknown[]) => {
    if (path().length < MAX_NESTING) return;
    findings.error({ offset, key: "" }, `nested more than ${MAX_NESTING} levels deep`);
    findings.throwIfErrors();
  };
  visit(text, { onObjectBegin: enter, onArrayBegin: enter }, OPTIONS);
}

/** Reports syntax errors, and gives a tree only if it is surely what the user meant. */
export function parseSyntax(text: string, findings: Findings): Node | undefined {
  if (text.trim() === "") {
    findings.error({ offset: 0, key: "" }, "the file is empty; the manifest is one object in { }");
    return undefined;
  }
  refuseDeepNesting(text, findings);
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, OPTIONS);
  let previous: number | undefined;
  for (const { error, offset } of errors) {
    // One slip sets off several errors on its line.
    if (previous === undefined || /[\r\n]/.test(text.slice(previous, offset))) {
      findings.error({ offset, key: "" }, EXPLANATIONS[printParseErrorCode(error)] ?? "this is not JSON");
    }
    previous = offset;
  }
  // After any slip but a missing comma the parser guesses, and may take a secret for a key.
  return errors.every(({ error }) => printParseErrorCode(error) === "CommaExpected") ? tree : undefined;
}
