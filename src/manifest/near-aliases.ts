// Pi takes any part of a model's id for that model, so a slip in an alias could run another model without a word.
import { distance } from "fastest-levenshtein";
import { excerpt } from "../system/text.ts";
import { splitThinking } from "./models.ts";

const nameIn = (selector: string): string => splitThinking(selector).base.toLowerCase();

/** The aliases that this selector is a part of, or one letter away from. */
export function nearAliasesOf(selector: string, aliases: string[]): string[] {
  const name = nameIn(selector);
  return aliases.filter((alias) => alias.toLowerCase().includes(name) || distance(name, alias.toLowerCase()) <= 1);
}

/** Why Pi must not resolve this selector. One that is the whole id of a model of Pi's leaves it nothing to guess. */
export function nearAliasError(
  { selector, nearAliases = [] }: { selector: string; nearAliases?: string[] },
  modelIds: string[],
): string | undefined {
  const name = nameIn(selector);
  if (nearAliases.length === 0 || modelIds.some((id) => id.toLowerCase() === name)) return undefined;
  return (
    `"${excerpt(selector, 70)}" is not an alias in modelList; did you mean ${nearAliases.slice(0, 5).join(" or ")}? ` +
    "For a model of Pi's, write provider/model."
  );
}
