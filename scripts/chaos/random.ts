import { createHash } from "node:crypto";

/** A repeatable stream of choices. Each actor has its own, so that one's timing does not change another's choices. */
export class Random {
  readonly #name: string;
  #drawn = 0;

  constructor(seed: number, actor: string) {
    this.#name = `${seed}/${actor}`;
  }

  /** At least 0, and below `limit`. */
  below(limit: number): number {
    const digest = createHash("sha256")
      .update(`${this.#name}/${this.#drawn++}`)
      .digest();
    return Math.floor((digest.readUInt32BE() / 2 ** 32) * limit);
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  weighted<Name extends string>(weights: Record<Name, number>): Name {
    return this.pick(Object.entries<number>(weights).flatMap(([name, weight]) => Array(weight).fill(name)));
  }
}
