import fc from "fast-check";
import { expect, test } from "vitest";
import { Capture, MAX_KEPT_BYTES, MIB } from "../../src/engines/toolbox/capture.ts";

/** Its period is prime, so a piece in the wrong place shows. */
const SOURCE = Buffer.alloc(48 * MIB, Buffer.from(Array.from({ length: 251 }, (_, byte) => byte)));
const piece = fc.oneof(fc.nat(100), fc.constantFrom(5 * MIB, 10 * MIB), fc.nat(12 * MIB));

test("however output comes in pieces, its start and end are kept and the gap is counted", () => {
  const property = fc.property(fc.array(piece, { maxLength: 4 }), (sizes) => {
    const capture = new Capture();
    for (const size of sizes) capture.write(SOURCE.subarray(capture.size, capture.size + size));
    const all = SOURCE.subarray(
      0,
      sizes.reduce((sum, size) => sum + size, 0),
    );
    for (const most of [MIB, MAX_KEPT_BYTES]) {
      const gap = Buffer.from(`\n\n[... ${all.length - most} bytes left out ...]\n\n`);
      const kept = all.length <= most ? all : Buffer.concat([all.subarray(0, most / 2), gap, all.subarray(-most / 2)]);
      expect(capture.within(most).equals(kept)).toBe(true);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 40 });
});
