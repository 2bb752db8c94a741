// A lane's writes to its own folder. One that the disk refuses waits, with all that follow it, until the disk takes it.
import { addAbortListener } from "node:events";
import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { PRIVATE } from "../system/state-files.ts";
import { storageProblem } from "../system/storage-error.ts";

const RETRY_MS = 250;
/** More than an agent writes by itself for an ordinary prompt or round of tools. */
const MARGIN_BYTES = 64 * 1024;

export interface StorageHost {
  /** Told why writes wait, and null once they go on. */
  show(problem: string | null): void;
  /** Nobody is there to wait for the disk. */
  impatient: boolean;
}

/** Adds all of the text or none of it, so that a full disk leaves no torn line. */
function appendWhole(path: string, text: string, flush: boolean): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const file = openSync(path, "a", 0o600);
  const { size } = fstatSync(file);
  try {
    writeFileSync(file, text);
    if (flush) fdatasyncSync(file);
  } catch (error) {
    ftruncateSync(file, size);
    throw error;
  } finally {
    closeSync(file);
  }
}

/** The lane acts on nothing, by a model call, a tool or a report, before `written` says that it is on disk. */
export class Storage {
  readonly #folder: string;
  readonly #host: StorageHost;
  readonly #waiting: (() => void)[] = [];
  #problem: string | null = null;

  constructor(laneFolder: string, host: StorageHost) {
    this.#folder = laneFolder;
    this.#host = host;
  }

  /** Whether any write waits. */
  get behind(): boolean {
    return this.#waiting.length > 0;
  }

  /** Runs `write` after the writes before it, and again for as long as the disk refuses. Other errors are thrown. */
  write(write: () => void): void {
    if (this.#waiting.push(write) === 1) this.#drain();
  }

  /** As `write`, for what must not happen before the writes so far are on disk. */
  after<Result>(act: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve) => this.write(() => resolve(act())));
  }

  append(path: string, text: string, { flush = false } = {}): void {
    this.write(() => appendWhole(path, text, flush));
  }

  /** Resolves when the writes so far are on disk, or on `signal`. An impatient lane gets the problem instead. */
  written(signal?: AbortSignal): Promise<string | undefined> {
    if (!this.behind || this.#host.impatient) return Promise.resolve(this.#problem ?? undefined);
    return new Promise((resolve) => {
      const listener = signal && addAbortListener(signal, () => resolve(undefined));
      this.write(() => {
        listener?.[Symbol.dispose]();
        resolve(undefined);
      });
    });
  }

  /** As `written`, for an agent that writes by itself and tells of no failure: the disk must take so many bytes more. */
  room(bytes: number, signal?: AbortSignal): Promise<string | undefined> {
    // Only a real write meets quotas and limits, which the disk's own figures leave out.
    const probe = join(this.#folder, PRIVATE, `room.${process.pid}`);
    this.write(() => {
      try {
        appendWhole(probe, " ".repeat(bytes + MARGIN_BYTES), false);
      } finally {
        rmSync(probe, { force: true });
      }
    });
    return this.written(signal);
  }

  /** For a process that gives one answer and ends, and takes the writes that still wait with it. */
  warnIfBehind(): void {
    if (this.#problem) console.error(`This turn may be missing from the conversation. ${this.#problem}`);
  }

  #drain(): void {
    for (let [write] = this.#waiting; write; [write] = this.#waiting) {
      try {
        write();
      } catch (error) {
        const problem = storageProblem(this.#folder, error);
        if (problem) {
          setTimeout(() => this.#drain(), RETRY_MS);
          this.#show(problem);
          return;
        }
        this.#waiting.shift();
        this.#drain();
        throw error;
      }
      this.#waiting.shift();
    }
    this.#show(null);
  }

  #show(problem: string | null): void {
    if (problem === this.#problem) return;
    this.#problem = problem;
    this.#host.show(problem);
  }
}
