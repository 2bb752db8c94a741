// A folder of outputs that were too long to show. Each is bounded, and so are all together.
import { createHash } from "node:crypto";
import { constants, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beyond } from "../../policy/retention.ts";
import { inExactFolder, makeExactFolders, withExact } from "../../sandbox/exact.ts";
import { entryAt, followOrKeep } from "../../sandbox/links.ts";
import { Failure, messageOf } from "../../system/failure.ts";
import { PRIVATE } from "../../system/state-files.ts";
import { type Capture, MAX_KEPT_BYTES, MIB } from "./capture.ts";

const MAX_FILES = 200;
const MAX_TOTAL_BYTES = 50 * MIB;
const NEW_FILE = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL;

export interface Saved {
  /** Where it is on the host, unless it could not be saved. */
  file?: string;
  /** Tells the reader what was kept, and where. */
  note: string;
}

const removeExact = (file: string): void => inExactFolder(file, (pinned) => rmSync(pinned, { force: true }));

export class SavedOutput {
  /** Where the reader finds a file that is on the host. */
  readonly seenAs: (file: string) => string;
  readonly #folder: string;

  /** The folder is `name` among the lane's private ones. */
  constructor(laneFolder: string, name: string, seenAs = (file: string) => file) {
    this.#folder = join(followOrKeep(laneFolder).real, PRIVATE, name);
    this.seenAs = seenAs;
  }

  /** Never throws: a full disk costs only this copy. */
  saveText(output: Capture): Saved {
    try {
      const file = this.#write(output.within(MAX_KEPT_BYTES), ".txt");
      const part = `Only the first and last ${MAX_KEPT_BYTES / 2 / MIB} MB of ${output.size} bytes were kept`;
      return { file, note: `${output.size > MAX_KEPT_BYTES ? part : "Full output"}: ${this.seenAs(file)}` };
    } catch (error) {
      return { note: `The full output could not be saved: ${messageOf(error)}` };
    }
  }

  /** For what is of no use in part, such as an image. Gives its path on the host, or throws. */
  saveWhole(content: Buffer, extension: string): string {
    if (content.length > MAX_KEPT_BYTES) throw new Failure(`it is larger than ${MAX_KEPT_BYTES / MIB} MB`);
    return this.#write(content, extension);
  }

  #write(content: Buffer, extension: string): string {
    makeExactFolders(this.#folder);
    // The same output must give the same result, or a turn that repeats one call would not be noticed.
    const file = join(this.#folder, createHash("sha256").update(content).digest("hex").slice(0, 16) + extension);
    removeExact(file);
    this.#makeRoom(content.length);
    withExact(file, NEW_FILE, (fd) => {
      try {
        writeFileSync(fd, content);
      } catch (error) {
        // A part of it would pass for the whole, and keep the disk full.
        removeExact(file);
        throw error;
      }
    });
    return file;
  }

  #makeRoom(bytes: number): void {
    const files = readdirSync(this.#folder).flatMap((name) => {
      const file = join(this.#folder, name);
      const stats = entryAt(file);
      return stats?.isFile() ? { file, bytes: stats.size, at: stats.mtimeMs } : [];
    });
    for (const { file } of beyond(files, { count: MAX_FILES - 1, bytes: MAX_TOTAL_BYTES - bytes })) removeExact(file);
  }
}
