// An agent writes its own transcript, and goes on in silence when the disk refuses. So we look at what has arrived.
import { closeSync, existsSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { jsonLinesIn } from "../json-lines.ts";
import { syncTranscript } from "../sync-transcript.ts";

/** An agent gathers its writes for a tenth of a second at most. */
const DEADLINE_MS = 5000;

/** The prompts and calls that a transcript gains from now on. Each part of the file is read once. */
export class Written<Row = never> {
  readonly #path: string;
  readonly #idsIn: (row: Row) => (string | undefined)[];
  readonly #ids = new Set<string | undefined>();
  #offset: number;

  constructor(path: string, idsIn: (row: Row) => (string | undefined)[]) {
    this.#path = path;
    this.#idsIn = idsIn;
    this.#offset = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  }

  /** Resolves to whether all of them are on disk, or come to be within a moment. */
  async has(ids: string[], signal?: AbortSignal): Promise<boolean> {
    for (let [waited, wait] = [0, 2]; ; waited += wait, wait = Math.min(2 * wait, 100)) {
      this.#readOn();
      if (ids.every((id) => this.#ids.has(id))) {
        syncTranscript(this.#path);
        return true;
      }
      if (waited > DEADLINE_MS || signal?.aborted) return false;
      await pause(wait);
    }
  }

  #readOn(): void {
    if (!existsSync(this.#path)) return;
    const file = openSync(this.#path, "r");
    const bytes = Buffer.alloc(Math.max(0, fstatSync(file).size - this.#offset));
    readSync(file, bytes, 0, bytes.length, this.#offset);
    closeSync(file);
    const whole = bytes.lastIndexOf("\n") + 1;
    this.#offset += whole;
    for (const id of jsonLinesIn<Row>(bytes.subarray(0, whole)).rows.flatMap(this.#idsIn)) this.#ids.add(id);
  }
}
