// Keeps the stored clocks of schedules true when the machine's clock has been wrong.
import type { Schedule } from "../../policy/schedule.ts";
import { isTooFarAhead, MINUTE, slotAfter } from "../../policy/timing.ts";
import type { Clock } from "../../store/schedules.ts";

/** Whether a single time ran so late that the machine's clock may have jumped over it. */
export const ranLate = ({ timing }: Schedule, { lastRun }: Clock): boolean =>
  timing.kind === "at" && lastRun !== null && lastRun - timing.time > MINUTE;

/** Notices a slot that only a clock that went back can explain, and gives the schedule a new one. */
export class ClockCorrections {
  /** By schedule id, the slot that was given up, until the next run. It holds again if the clock comes forward. */
  readonly #givenUp = new Map<string, number>();

  /** Gives `clock` itself if nothing is wrong with it. */
  correct(id: string, schedule: Schedule, clock: Clock, now: number): Clock {
    const { timing, off } = schedule;
    if (off) return clock;
    const givenUp = this.#givenUp.get(id);
    if (givenUp !== undefined && !isTooFarAhead(timing, givenUp, now)) {
      this.forget(id);
      return { ...clock, due: givenUp };
    }
    if (clock.due === null) {
      const stillToCome = timing.kind === "at" && timing.time > now;
      if (!stillToCome || (clock.lastRun !== null && !ranLate(schedule, clock))) return clock;
    } else {
      if (!isTooFarAhead(timing, clock.due, now)) return clock;
      this.#givenUp.set(id, givenUp ?? clock.due);
    }
    return { ...clock, due: slotAfter(timing, now), lastRun: clock.lastRun && Math.min(clock.lastRun, now) };
  }

  forget(id: string): void {
    this.#givenUp.delete(id);
  }
}
