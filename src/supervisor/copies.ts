// Decides when the database is checked and copied.
import { join } from "node:path";
import { hasCopyOfToday, listCopies, makeCopiesFolder } from "../maintenance/copies.ts";
import { checkDatabase, makeCopy } from "../maintenance/database.ts";
import { JobFailure, runJob } from "../maintenance/run-job.ts";
import { DamagedDatabase, StorageFailure } from "../store/database.ts";
import { sizeOf } from "../store/integrity.ts";
import { MIGRATIONS } from "../store/migrations.ts";
import { DATABASE } from "../system/state-files.ts";
import { explainError } from "../system/storage-error.ts";
import type { Part } from "./parts.ts";
import type { Supervisor } from "./supervisor.ts";

/** Reading more than this would hold up `up` or `down` for long enough to notice. */
const MAX_QUICK_BYTES = 64 * 2 ** 20;
const LOOK_MS = 60_000;
const MAX_RETRY_MS = 3_600_000;

const isLarge = (stateFolder: string): boolean => sizeOf(join(stateFolder, DATABASE)) > MAX_QUICK_BYTES;

/** Call it before the database is opened. It throws if that is damaged, and copies it if it is about to be migrated. */
export function prepareDatabase(stateFolder: string): void {
  const version = checkDatabase(stateFolder, isLarge(stateFolder) ? "schema" : "pages");
  // It is there from the start, so that `wipe` lists it before `down` has put a copy in it.
  makeCopiesFolder(stateFolder);
  if (version === undefined || version === MIGRATIONS.length) return;
  try {
    makeCopy(stateFolder, true);
  } catch (error) {
    if (error instanceof DamagedDatabase) throw error;
    throw new StorageFailure(
      `The database was not upgraded, since it could not be copied first. ${explainError(error)}`,
    );
  }
}

export class Copies implements Part {
  readonly #supervisor: Supervisor;
  #timer: NodeJS.Timeout | undefined;
  #running: Promise<void> | undefined;
  #failures = 0;
  #trouble: string | undefined;

  constructor(supervisor: Supervisor) {
    this.#supervisor = supervisor;
  }

  reload(): void {
    if (this.#timer) return;
    const { stateFolder } = this.#supervisor.place;
    // A new fleet has nothing yet that is worth a copy.
    const isDue = listCopies(stateFolder).length > 0 && !hasCopyOfToday(stateFolder);
    if (!isDue && isLarge(stateFolder))
      this.#running = this.#attempt(() => runJob("checkDatabase", stateFolder, "indexes"));
    this.#lookIn(isDue ? 0 : LOOK_MS);
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#running;
    const { place, runs } = this.#supervisor;
    // A supervisor that is lent goes down after every command.
    await this.#copy(!runs.lent && !isLarge(place.stateFolder));
  }

  notices(): string[] {
    return this.#trouble ? [this.#trouble] : [];
  }

  #lookIn(delay: number): void {
    this.#timer = setTimeout(async () => {
      await this.#running;
      if (this.#supervisor.fleet.closing) return;
      this.#running = this.#copy(false);
      await this.#running;
      this.#lookIn(Math.min(LOOK_MS * 2 ** this.#failures, MAX_RETRY_MS));
    }, delay);
  }

  #copy(evenIfDoneToday: boolean): Promise<void> {
    const { place, store } = this.#supervisor;
    return this.#attempt(async () => {
      if (store.db.damage || (!evenIfDoneToday && hasCopyOfToday(place.stateFolder))) return;
      store.db.flush();
      await runJob("makeCopy", place.stateFolder);
    });
  }

  /** Never rejects. */
  async #attempt(job: () => Promise<unknown>): Promise<void> {
    const { db, events } = this.#supervisor.store;
    try {
      await job();
      [this.#failures, this.#trouble] = [0, undefined];
    } catch (error) {
      const detail = `No copy of the database was made. ${explainError(error)}`;
      if (detail !== this.#trouble) events.add({ type: "storage", detail });
      this.#failures++;
      if (error instanceof JobFailure && error.damaged) db.damage = error.message;
      else this.#trouble = detail;
    }
  }
}
