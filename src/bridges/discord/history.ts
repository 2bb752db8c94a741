// Places in a channel's history.
const DISCORD_EPOCH_MS = 1_420_070_400_000;
const HOUR_MS = 3_600_000n;

/** The most messages that one request gives. */
export const HISTORY_PAGE = 100;

/** An id's upper bits are its time. */
export const idAt = (time: number): string => String(BigInt(time - DISCORD_EPOCH_MS) << 22n);

export const isAfter = (id: string, other: string): boolean => BigInt(id) > BigInt(other);

/** Whether a bookmark is so far past a message that has just come that it was made while our clock was ahead. */
export const isFarAhead = (bookmark: string, id: string): boolean => (BigInt(bookmark) - BigInt(id)) >> 22n > HOUR_MS;
