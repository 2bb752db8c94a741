export const MIB = 1024 * 1024;
/** The most that is kept of one output. */
export const MAX_KEPT_BYTES = 10 * MIB;
const HALF = MAX_KEPT_BYTES / 2;

/** The start and the end of an output of any length, in bounded memory. */
export class Capture {
  /** Of all that was written. */
  size = 0;
  #buffer = Buffer.alloc(0);
  #used = 0;

  static of(data: Buffer): Capture {
    const capture = new Capture();
    capture.write(data);
    return capture;
  }

  write(data: Buffer): void {
    for (let at = 0; at < data.length; at += HALF) this.#append(data.subarray(at, at + HALF));
  }

  /** The last bytes, up to half of `MAX_KEPT_BYTES`. A later `write` may change them. */
  end(bytes: number): Buffer {
    return this.#buffer.subarray(Math.max(0, this.#used - bytes), this.#used);
  }

  /** All of it if that is at most `bytes`. Else half of that from each end, around a line that says what is missing. */
  within(bytes: number): Buffer {
    if (this.size <= bytes) return this.#buffer.subarray(0, this.#used);
    const gap = Buffer.from(`\n\n[... ${this.size - bytes} bytes left out ...]\n\n`);
    return Buffer.concat([this.#buffer.subarray(0, bytes / 2), gap, this.end(bytes / 2)]);
  }

  #append(piece: Buffer): void {
    // The spare third lets the end be moved once in a while, and not for each piece.
    if (this.#used + piece.length > 3 * HALF) this.#used = HALF + this.end(HALF).copy(this.#buffer, HALF);
    const needed = this.#used + piece.length;
    if (needed > this.#buffer.length) this.#buffer = Buffer.concat([this.#buffer], Math.min(2 * needed, 3 * HALF));
    this.#used += piece.copy(this.#buffer, this.#used);
    this.size += piece.length;
  }
}
