// Three-way merging of one memory. `undefined` is a memory that a side does not have.
import type { Memory } from "../../protocol/memory-methods.ts";
import { tidyTags } from "../../store/memories.ts";
import type { Content } from "../../store/memory/sync-records.ts";

const BETWEEN_VERSIONS = "\n\n[Conflict: another version of this memory follows.]\n\n";

export const sameContent = (a: Content | undefined, b: Content | undefined): boolean =>
  a?.text === b?.text && JSON.stringify(a?.tags) === JSON.stringify(b?.tags);

/** A text that holds a conflict already is taken apart, so that no version appears twice. */
const bothTexts = (first: string, second: string): string =>
  [...new Set([first, second].flatMap((text) => text.split(BETWEEN_VERSIONS)))].join(BETWEEN_VERSIONS);

/** What either side added is there, and what either side removed is not. */
function mergedTags(base: string[], ours: string[], theirs: string[]): string[] {
  const kept = (tag: string) => !base.includes(tag) || (ours.includes(tag) && theirs.includes(tag));
  return tidyTags([...theirs, ...ours].filter(kept));
}

export function merge(
  base: Content | undefined,
  ours: Memory | undefined,
  theirs: Memory | undefined,
): { memory: Memory | undefined; conflict: boolean } {
  if (sameContent(theirs, base) || sameContent(theirs, ours)) return { memory: ours, conflict: false };
  if (sameContent(ours, base)) return { memory: theirs, conflict: false };
  // An edit beats a deletion.
  if (!ours || !theirs) return { memory: ours ?? theirs, conflict: false };

  const edits = [...new Set([theirs.text, ours.text])].filter((text) => text !== base?.text);
  const conflict = edits.length > 1;
  const text = conflict ? bothTexts(theirs.text, ours.text) : (edits[0] ?? ours.text);
  const latest = ours.at > theirs.at ? ours : theirs;
  return { memory: { ...latest, text, tags: mergedTags(base?.tags ?? [], ours.tags, theirs.tags) }, conflict };
}
