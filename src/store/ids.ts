import { randomInt } from "node:crypto";

const COUNTER_SIZE = 36 ** 5;
let counter = randomInt(COUNTER_SIZE);

/** The time, then a counter. Ids that grow are appended to their indexes, where random ones would dirty a page each. */
export function newId(): string {
  counter = (counter + 1) % COUNTER_SIZE;
  return Date.now().toString(36) + counter.toString(36).padStart(5, "0");
}
