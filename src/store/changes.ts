import type { Database } from "./database.ts";

const AFTER_FAILURE_MS = 100;

/** Lets a reader sleep until something that it cares about has been committed. A topic is any string. */
export class Changes {
  readonly #db: Database;
  readonly #sleepers = new Map<string, Set<() => void>>();
  readonly #revisions = new Map<string, number>();
  /** Counts the changes to the status. */
  revision = 0;

  constructor(db: Database) {
    this.#db = db;
  }

  announce(topic: string): void {
    const wakeAll = () => {
      for (const wake of this.#sleepers.get(topic) ?? []) wake();
    };
    // A reader that writes what was lost again, and so wakes itself, would spin for as long as the disk is full.
    this.#db.afterBatch((failure) => (failure ? setTimeout(wakeAll, AFTER_FAILURE_MS) : wakeAll()));
  }

  /** Says that the status may have changed: that of one lane, or only what it holds about the whole fleet. */
  touch(worker?: string): void {
    this.revision++;
    if (worker !== undefined) this.#revisions.set(worker, this.revision);
    this.announce(Topic.status);
  }

  /** The `revision` at which a lane was last touched. */
  revisionOf(worker: string): number {
    return this.#revisions.get(worker) ?? 0;
  }

  forget(worker: string): void {
    this.#revisions.delete(worker);
    this.touch();
  }

  /** Resolves with the first thing that `look` finds. It looks now, and again after each change to a topic. */
  async until<Found>(topics: string[], look: () => Found | undefined, signal?: AbortSignal): Promise<Found> {
    for (;;) {
      signal?.throwIfAborted();
      this.#db.flush();
      const found = look();
      if (found !== undefined) return found;
      await this.next(topics, signal);
    }
  }

  /** Resolves at the next change to one of the topics. */
  next(topics: string[], signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        for (const topic of topics) {
          const sleepers = this.#sleepers.get(topic);
          sleepers?.delete(wake);
          if (sleepers?.size === 0) this.#sleepers.delete(topic);
        }
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      for (const topic of topics) this.#sleepers.set(topic, (this.#sleepers.get(topic) ?? new Set()).add(wake));
      signal?.addEventListener("abort", wake);
    });
  }
}

export const Topic = {
  events: "events",
  /** Any lane's state. */
  lanes: "lanes",
  /** Anything that the status shows, and any event. */
  status: "status",
  /** Mail has begun or ceased to wait on something other than work. */
  obstacles: "obstacles",
  chain: (id: string) => `chain ${id}`,
};
