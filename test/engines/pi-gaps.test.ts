import { buildSessionContext } from "@earendil-works/pi-coding-agent";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withGapsFilled } from "../../src/engines/pi/lane/transcript-file.ts";

const LENGTH = 12;
const COMPACTION = 8;
const FIRST_KEPT = 4;

const entries = Array.from({ length: LENGTH }, (_, index) => ({
  ...{ id: `e${index}`, parentId: index > 0 ? `e${index - 1}` : null, timestamp: "2030-01-01T00:00:00Z" },
  ...(index === COMPACTION
    ? { type: "compaction", summary: "so far", firstKeptEntryId: `e${FIRST_KEPT}`, tokensBefore: 1 }
    : { type: "message", message: { role: "user", content: `e${index}`, timestamp: 0 } }),
}));

const seenIn = (rows) =>
  buildSessionContext(rows)
    .messages.filter(({ role }) => role === "user")
    .map(({ content }) => content);

test("whichever run of lines is lost, Pi still finds every other message that it would have sent", () => {
  const property = fc.property(fc.nat(LENGTH - 1), fc.integer({ min: 1, max: 4 }), (start, count) => {
    const left = entries.toSpliced(start, count);
    const wanted = seenIn(entries).filter((id) => left.some((entry) => entry.id === id));
    expect(seenIn(withGapsFilled(left))).toEqual(expect.arrayContaining(wanted));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
