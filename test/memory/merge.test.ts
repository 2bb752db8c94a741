import fc from "fast-check";
import { expect, test } from "vitest";
import { tidyTags, tidyText } from "../../src/store/memories.ts";
import { fromFile, toFile } from "../../src/supervisor/memory/memory-file.ts";
import { merge, sameContent } from "../../src/supervisor/memory/merge.ts";

const at = "2027-01-02T10:00:00.000Z";
const memory = (text: string, tags: string[] = []) => ({ id: "m", text, tags, author: "tester", at });
const version = fc.option(
  fc.tuple(fc.constantFrom("red", "green", "blue"), fc.subarray(["a", "b", "c"])).map((parts) => memory(...parts)),
  { nil: undefined },
);

test("a merge loses no edit, brings back nothing that was replaced, and settles", () => {
  fc.assert(
    fc.property(version, version, version, (base, ours, theirs) => {
      const { memory: merged, conflict } = merge(base, ours, theirs);
      const edited = [ours, theirs].filter((side) => side && !sameContent(side, base));
      const newTexts = new Set(edited.map(({ text }) => text).filter((text) => text !== base?.text));
      for (const text of newTexts) expect(merged.text).toContain(text);
      if (base && newTexts.size > 0) expect(merged.text).not.toContain(base.text);
      expect(conflict).toBe(newTexts.size === 2);
      expect(merged === undefined).toBe(edited.length === 0 && !(ours && theirs));
      for (const tag of edited.length > 0 ? ["a", "b", "c"] : []) {
        const had = base?.tags.includes(tag) ?? false;
        expect(merged.tags.includes(tag)).toBe(edited.some(({ tags }) => tags.includes(tag) !== had) ? !had : had);
      }
      // The other machine takes the result as it is, and taking the same change in again alters nothing.
      expect(sameContent(merge(theirs, theirs, merged).memory, merged)).toBe(true);
      expect(merge(theirs, merged, theirs).memory).toBe(merged);
    }),
    { seed: 6, numRuns: 3000 },
  );
});

test("any memory comes back unchanged from its file", () => {
  const awkward = fc.constantFrom("---", "\n---\n", "\r\n", "tags: [x]", "null", "1", "#", ": ", "\ufeff", " ", "~");
  const anyText = fc.array(fc.oneof(awkward, fc.string({ unit: "binary" }), fc.string())).map((all) => all.join(""));
  fc.assert(
    fc.property(anyText.map(tidyText).filter(Boolean), fc.array(anyText).map(tidyTags), (text, tags) => {
      expect(fromFile("m", Buffer.from(toFile(memory(text, tags))))).toEqual(memory(text, tags));
    }),
    { seed: 6, numRuns: 1000 },
  );
});

test.each([
  ["Plain.\n", "Plain.", []],
  ["\ufeff---\r\ntags: A, 2027\r\nat: soon\r\n---\r\nText\r\n", "Text", ["a", "2027"]],
  ["---\nnot: [yaml\n---\nText", "---\nnot: [yaml\n---\nText", []],
  ["---\nA rule above and below\n---", "---\nA rule above and below\n---", []],
])("a file written by hand is read: %j", (file, text, tags) => {
  expect(fromFile("m", Buffer.from(file))).toMatchObject({ text, tags, author: "human" });
});
