const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
const LONGEST_STAGGER_MS = 30_000;

/** A failed model request. */
export interface ModelFault {
  model: string;
  cause: string;
  /** Whether waiting may cure it. */
  passing: boolean;
  /** The request itself was refused, so no other model is tried. */
  final?: boolean;
  /** When the provider said to come back. */
  retryAt?: number;
}

/** Whether waiting may cure an HTTP error. An empty account answers 429 too, and stays empty. */
export const statusMayPass = (status: number, cause: string): boolean =>
  status >= 500 || status === 408 || (status === 429 && !/insufficient_quota/.test(cause));

/** Reads Retry-After, which holds seconds or a date. */
export function retryTime(header: string | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const time = Number.isFinite(Number(header)) ? now + Number(header) * 1000 : Date.parse(header);
  return time > now ? time : undefined;
}

interface Outage {
  /** The latest fault of each model. */
  faults: ModelFault[];
  /** Rounds over all the models that have failed before this one. */
  round: number;
  /** When `outageTimeout` runs out. */
  deadline: number;
}

/**
 * When to try again after every model has failed, or nothing if the turn must fail.
 * `chance`, from 0 to 1, spreads out lanes that were refused together.
 */
export function nextTry({ faults, round, deadline }: Outage, now: number, chance: number): number | undefined {
  const passing = faults.filter((fault) => fault.passing);
  if (passing.length === 0 || now >= deadline) return undefined;
  const ownPause = Math.min(FIRST_PAUSE_MS * 2 ** round, LONGEST_PAUSE_MS);
  const pause = Math.max(
    FIRST_PAUSE_MS,
    Math.min(...passing.map(({ retryAt }) => (retryAt ? retryAt - now : ownPause))),
  );
  return Math.min(now + pause + chance * Math.min(pause / 2, LONGEST_STAGGER_MS), deadline);
}

export const describeFaults = (faults: ModelFault[]): string =>
  faults.map(({ model, cause }) => `${model}: ${cause}`).join("; ");
