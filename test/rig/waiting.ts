import { setTimeout as delay } from "node:timers/promises";

/** Shorter than a test's timeout, so that a failure says what was waited for and from which line. */
const DEADLINE_MS = 60_000;
const POLL_MS = 25;

/** Rejects if `wait` takes too long, and then aborts the signal that it was given. */
export async function withDeadline<T>(awaited: () => string, wait: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  // Unreferenced, so that a wait that nobody needs any more holds no process open.
  const expired = delay(DEADLINE_MS, undefined, { ref: false, signal: controller.signal });
  try {
    const outcome = await Promise.race([wait(controller.signal).then((value) => ({ value })), expired]);
    if (!outcome) throw new Error(`Waited ${DEADLINE_MS / 1000} s for ${awaited()}`);
    return outcome.value;
  } finally {
    controller.abort();
  }
}

/** The first truthy result of `look`. Only for what sends no event, such as a screen or another's process. */
export function poll<T>(awaited: () => string, look: () => T | Promise<T>): Promise<NonNullable<T>> {
  return withDeadline(awaited, async (signal) => {
    for (;;) {
      const found = await look();
      if (found) return found;
      await delay(POLL_MS, undefined, { signal });
    }
  });
}
