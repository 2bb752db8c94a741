import { appendFileSync, renameSync, statSync, truncateSync } from "node:fs";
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
      if (this.#size() > ROTATE_BYTES) renameSync(this.#path, `${this.#path}.1`);
      pino({ base: { pid: process.pid } }, { write: (line) => this.#append(line) }).error({ err: error, times });
    } catch {}
  }

  #size(): number {
    return statSync(this.#path, { throwIfNoEntry: false })?.size ?? 0;
  }

  /** A part of a line is taken back, or it would spoil the next. */
  #append(line: string): void {
    const size = this.#size();
    try {
      appendFileSync(this.#path, line, { mode: 0o600 });
    } catch {
      truncateSync(this.#path, size);
    }
  }
}
