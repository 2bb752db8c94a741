// Bounds the attachments that ended messages leave in each lane's folder.
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setImmediate as yieldTurn } from "node:timers/promises";
import { beyond } from "../../policy/retention.ts";
import { MINUTE } from "../../policy/timing.ts";
import { entryAt } from "../../sandbox/links.ts";
import { openAttachments } from "../../store/leftovers.ts";
import { removePaths } from "../../system/remove.ts";
import { ATTACHMENTS, LANES } from "../../system/state-files.ts";
import type { Part } from "../parts.ts";
import type { Supervisor } from "../supervisor.ts";

const ALLOWANCE = { count: 1000, bytes: 200 * 1024 * 1024 };
const SWEEP_MS = 10 * MINUTE;
/** A file is copied before its message is stored, so one that is this new may be about to be needed. */
const GRACE_MS = 10 * MINUTE;
/** Lets the launches that the user waits for go first. */
const AFTER_RELOAD_MS = 1000;

/** Each attachment has a folder of its own. `name` is that folder within the lane's. */
function attachmentsIn(laneFolder: string) {
  const top = join(laneFolder, ATTACHMENTS);
  return (entryAt(top)?.isDirectory() ? readdirSync(top, { withFileTypes: true }) : [])
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => {
      const folder = join(top, name);
      const bytes = readdirSync(folder).reduce((sum, file) => sum + (entryAt(join(folder, file))?.size ?? 0), 0);
      return { name: join(ATTACHMENTS, name), bytes, at: lstatSync(folder).mtimeMs };
    });
}

export class OldAttachments implements Part {
  readonly #supervisor: Supervisor;
  #timer: NodeJS.Timeout | undefined;

  constructor(supervisor: Supervisor) {
    this.#supervisor = supervisor;
  }

  reload(): void {
    this.#sweepIn(AFTER_RELOAD_MS);
  }

  #sweepIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#sweepIn(SWEEP_MS);
      this.#sweep().catch((error) => this.#supervisor.log.write(error));
    }, ms).unref();
  }

  async #sweep(): Promise<void> {
    const { place, fleet, log } = this.#supervisor;
    const lanes = join(place.stateFolder, LANES);
    for (const id of existsSync(lanes) ? await readdir(lanes) : []) {
      await yieldTurn();
      try {
        if (!fleet.closing) this.#prune(id);
      } catch (error) {
        void log.write(error);
      }
    }
  }

  /** It never waits, so that no `retry` opens a message between the question and the removal. */
  #prune(id: string): void {
    const { place, store } = this.#supervisor;
    const all = attachmentsIn(place.laneFolder(id));
    if (beyond(all, ALLOWANCE).length === 0) return;
    // Of every lane, since a pool's message may have its files with a lane that took it earlier.
    const needed = new Set(openAttachments(store.db).map(dirname));
    const ended = all.filter(({ name }) => !needed.has(name));
    for (const { name, at } of beyond(ended, ALLOWANCE)) {
      if (Date.now() - at > GRACE_MS) removePaths([join(place.laneFolder(id), name)]);
    }
  }
}
