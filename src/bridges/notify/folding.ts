// Decides what is told when. Pure, with the clock passed in.
import type { Occasion } from "../../manifest/bridge-types.ts";

export interface Notice {
  on: Occasion;
  worker: string;
  /** The latest of those that it stands for. */
  text: string;
  at: string;
  count: number;
  /** Whether it tells of a lane's state, which may pass before it is told, and not of something that happened. */
  lasting: boolean;
  /** Set for timed work of the main agent: the id of its schedule. Different reminders are not folded together. */
  reminder?: string;
}

/** By worker and occasion. Plain data, so that it can be stored. */
export interface Folds {
  waiting: Record<string, Notice>;
  quietUntil: Record<string, number>;
}

const keyOf = ({ on, worker, reminder }: Pick<Notice, "on" | "worker" | "reminder">): string =>
  `${on} ${reminder ?? worker}`;

export function add({ waiting }: Folds, notice: Omit<Notice, "count">): void {
  const { count = 0, lasting = true } = waiting[keyOf(notice)] ?? {};
  // Something that happened is told even if a state that it was folded with passes.
  waiting[keyOf(notice)] = { ...notice, count: count + 1, lasting: lasting && notice.lasting };
}

/** A state that has passed needs no one any more. */
export function withdraw({ waiting }: Folds, passed: Pick<Notice, "on" | "worker">): void {
  if (waiting[keyOf(passed)]?.lasting) delete waiting[keyOf(passed)];
}

/** After the machine's clock has gone back, no quiet time may last longer than a whole one from now. */
export function limitQuiet({ quietUntil }: Folds, now: number, quietMs: number): void {
  for (const [key, until] of Object.entries(quietUntil)) quietUntil[key] = Math.min(until, now + quietMs);
}

/** `Infinity` if nothing waits. */
export const nextDue = ({ waiting, quietUntil }: Folds): number =>
  Math.min(...Object.keys(waiting).map((key) => quietUntil[key] ?? 0));

export const due = ({ waiting, quietUntil }: Folds, now: number): Notice[] =>
  Object.values(waiting).filter((notice) => (quietUntil[keyOf(notice)] ?? 0) <= now);

/** Takes what `due` gave off the list. Whatever was added meanwhile stays, and waits out the quiet time. */
export function told(folds: Folds, notices: Notice[], now: number, quietMs: number): void {
  folds.quietUntil = Object.fromEntries(Object.entries(folds.quietUntil).filter(([, until]) => until > now));
  for (const notice of notices) {
    const key = keyOf(notice);
    const latest = folds.waiting[key];
    if (latest === notice) delete folds.waiting[key];
    else if (latest) folds.waiting[key] = { ...latest, count: Math.max(1, latest.count - notice.count) };
    folds.quietUntil[key] = now + quietMs;
  }
}
