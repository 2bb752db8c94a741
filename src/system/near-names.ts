import { distance } from "fastest-levenshtein";

/** The names that `typed` may be a slip for, nearest first. */
export function nearNames(typed: string, names: readonly string[]): string[] {
  const wanted = typed.slice(0, 100).toLowerCase();
  const butForCase = names.filter((name) => name.toLowerCase() === wanted);
  if (butForCase.length > 0) return butForCase;
  return names
    .map((name) => ({ name, edits: distance(wanted, name.toLowerCase()) }))
    .filter(({ name, edits }) => edits <= Math.max(2, name.length / 3) || name.toLowerCase().startsWith(wanted))
    .sort((a, b) => a.edits - b.edits)
    .slice(0, 3)
    .map(({ name }) => name);
}
