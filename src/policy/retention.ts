export interface Stored {
  bytes: number;
  /** When it was written, in milliseconds. */
  at: number;
}

export interface Allowance {
  count: number;
  bytes: number;
}

/** The oldest entries, without which the rest is within the allowance. */
export function beyond<Entry extends Stored>(entries: Entry[], allowance: Allowance): Entry[] {
  let total = 0;
  return entries
    .toSorted((a, b) => b.at - a.at)
    .filter(({ bytes }, index) => {
      total += bytes;
      return index >= allowance.count || total > allowance.bytes;
    });
}
