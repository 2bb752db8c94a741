import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/rig/isolate.ts"],
    // A test file runs real lanes, each a Pi process, and waits on timers for a third of its time.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // Tests wait on events, so a long limit costs time only when something is broken.
    testTimeout: 180_000,
    hookTimeout: 90_000,
  },
});
