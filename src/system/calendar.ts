/** Local time in ISO's layout, without a zone. */
export const localIso = (time: Date): string =>
  new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);

/** The local calendar day as YYYY-MM-DD. */
export const localDay = (time: Date): string => localIso(time).slice(0, 10);

export const nextMidnight = (now: Date): number =>
  new Date(now.getFullYear(), now.getMonth(), now.getDate() + 1).getTime();

/** A timer that is set for longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
