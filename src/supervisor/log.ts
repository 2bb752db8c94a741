import { renameSync, statSync } from "node:fs";
import { messageOf } from "../system/failure.ts";

const ROTATE_BYTES = 1024 * 1024;

/** For faults of the supervisor itself; all else is an event. It keeps two files, and folds an error that repeats. */
export class ErrorLog {
  readonly #path: string;
  #latest = "";
  #repeats = 0;

  constructor(path: string) {
    this.#path = path;
  }

  /** Never rejects: with a full disk there is nowhere left to complain. */
  async write(error: unknown): Promise<void> {
    this.#repeats = messageOf(error) === this.#latest ? this.#repeats + 1 : 1;
    this.#latest = messageOf(error);
    const times = this.#repeats;
    if (!Number.isInteger(Math.log10(times))) return;
    try {
      // Loaded here, since most supervisors never write a line.
      const { default: pino } = await import("pino");
      const size = statSync(this.#path, { throwIfNoEntry: false })?.size ?? 0;
      if (size > ROTATE_BYTES) renameSync(this.#path, `${this.#path}.1`);
      const file = pino.destination({ dest: this.#path, sync: true, mode: 0o600 }).on("error", () => {});
      pino({ base: { pid: process.pid } }, file).error({ err: error, times });
      file.end();
    } catch {}
  }
}
