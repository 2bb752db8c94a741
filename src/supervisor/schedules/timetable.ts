// One agent's schedules against their stored clocks: what is due, and the running of it.
import { HEARTBEAT_FILE } from "../../policy/heartbeat.ts";
import { isAgentWritable, MOST_RUNS_AN_HOUR, type Schedule } from "../../policy/schedule.ts";
import { DAY, outsideQuietHours, slotAfter, timingInWords } from "../../policy/timing.ts";
import type { ScheduleView } from "../../protocol/schedule-methods.ts";
import { newId } from "../../store/ids.ts";
import { isOpen, type MessageRow } from "../../store/messages.ts";
import type { Clock } from "../../store/schedules.ts";
import { badInput, Failure } from "../../system/failure.ts";
import type { Fleet } from "../fleet.ts";
import { MAIN } from "../wording.ts";
import { type ClockCorrections, ranLate } from "./clocks.ts";
import { runText, SCHEDULE_SENDER, scheduleId } from "./wording.ts";

interface Entry {
  schedule: Schedule;
  clock: Clock;
}

const isoTime = (time: number | null) => (time === null ? null : new Date(time).toISOString());

const isAdded = ({ source }: Schedule): boolean => source === "person" || source === "agent";

/** It holds for one moment, and is made and used inside one write. */
export class Timetable {
  readonly #fleet: Fleet;
  readonly #worker: string;
  readonly #now: number;
  readonly #corrections: ClockCorrections;
  readonly #entries = new Map<string, Entry>();

  /** Sets a clock for each schedule that is new or retimed, and drops those of schedules that are gone. */
  constructor(fleet: Fleet, worker: string, schedules: Schedule[], now: number, corrections: ClockCorrections) {
    this.#fleet = fleet;
    this.#corrections = corrections;
    this.#worker = worker;
    this.#now = now;
    const stored = fleet.store.schedules.clocks(worker);
    for (const schedule of schedules) {
      if (this.#entries.has(schedule.name)) continue;
      const entry = { schedule, clock: this.#clockFor(schedule, stored.get(schedule.name)) };
      if (!this.#isSpent(entry)) this.#entries.set(schedule.name, entry);
      else if (this.#mayRunAgain(entry)) stored.delete(schedule.name);
    }
    // A file that is half saved hides its schedules only for a moment.
    if (schedules.some(({ unreadable }) => unreadable)) return;
    for (const name of stored.keys()) {
      // A new heartbeat runs at once, so one that is deleted and written again must not look new.
      if (!this.#entries.has(name) && name !== HEARTBEAT_FILE) fleet.store.schedules.remove(worker, name);
    }
  }

  /** Runs what is due, the longest overdue first. Gives the time at which something next is. */
  runDue(): number {
    const entries = [...this.#entries.values()].sort((a, b) => (a.clock.due ?? 0) - (b.clock.due ?? 0));
    for (const entry of entries) if (this.#nextRun(entry) === this.#now) this.#takeSlot(entry);
    return Math.min(...entries.map((entry) => this.#nextRun(entry) ?? Infinity));
  }

  /** An extra run, for a person. It moves no slot. */
  runNow(name: string): MessageRow | undefined {
    const entry = this.#entries.get(name);
    if (!entry) throw new Error(`No schedule ${name} was given.`);
    const { problem, source, off } = entry.schedule;
    const id = scheduleId(this.#worker, name);
    if (problem) throw badInput(`${id} can't run. ${problem}`);
    if (source === "heartbeat" && off) throw badInput(`${id} has no task.`);
    if (this.#isRunning(entry)) throw new Failure(`The last run of ${id} has not ended, so no other was queued.`);
    const message = this.#post(entry);
    this.#fleet.store.schedules.setClock(this.#worker, entry.clock);
    return message;
  }

  views(): ScheduleView[] {
    return [...this.#entries.values()].map((entry) => {
      const { name, source, title, timing, prompt, file, off, problem } = entry.schedule;
      return {
        id: scheduleId(this.#worker, name),
        worker: this.#worker,
        source,
        title,
        when: problem ? "unknown" : timingInWords(timing) + (off ? ` (${off})` : ""),
        prompt,
        next: isoTime(this.#nextRun(entry)),
        last: isoTime(entry.clock.lastRun),
        file: file ?? null,
        problem: problem ?? this.#laneObstacle(entry.schedule) ?? this.#delay(entry),
      };
    });
  }

  #clockFor(schedule: Schedule, stored: Clock | undefined): Clock {
    const { name, source, timing, off, problem } = schedule;
    if (stored && problem) return stored;
    const id = scheduleId(this.#worker, name);
    const signature = off ? "" : JSON.stringify(timing);
    let clock = stored;
    if (clock?.timing !== signature) {
      const { lastRun = null, lastKey = null } = stored ?? {};
      const first = () => {
        if (source !== "heartbeat") return slotAfter(timing, this.#now);
        return lastRun === null ? this.#now : slotAfter(timing, lastRun);
      };
      clock = { name, timing: signature, due: off ? null : first(), lastRun, lastKey };
      this.#corrections.forget(id);
    }
    clock = this.#corrections.correct(id, schedule, clock, this.#now);
    if (clock !== stored) this.#fleet.store.schedules.setClock(this.#worker, clock);
    return clock;
  }

  /** One that was added for a single time, and has had its run. It is no longer shown. */
  #isSpent({ schedule, clock }: Entry): boolean {
    return isAdded(schedule) && clock.due === null && clock.lastRun !== null;
  }

  /** A spent one that ran late stays stored for a day, in case the clock was ahead and its time is still to come. */
  #mayRunAgain({ schedule, clock }: Entry): boolean {
    return ranLate(schedule, clock) && Math.abs(this.#now - (clock.lastRun ?? 0)) < DAY;
  }

  /** Not before now. A slot that has to wait stays due, so however many are missed, one run makes up for them. */
  #nextRun({ schedule, clock }: Entry): number | null {
    if (clock.due === null || schedule.problem || this.#laneObstacle(schedule)) return null;
    return outsideQuietHours(Math.max(this.#now, clock.due, this.#allowedFrom(schedule)), schedule.quiet);
  }

  #allowedFrom(schedule: Schedule): number {
    return isAgentWritable(schedule) ? this.#fleet.store.schedules.allowedFrom(this.#worker, this.#now) : 0;
  }

  #laneObstacle({ source }: Schedule): string | undefined {
    const id = this.#worker;
    if (id === MAIN) return undefined;
    const worker = this.#fleet.addressee(id);
    if (!worker?.enabled) return `${id} is ${worker ? "disabled" : "no longer in the manifest"}.`;
    if (worker.host) return `${id} runs on the host ${worker.host}, and only the schedules there come due.`;
    // A lane of that name may have been stopped before it got replicas.
    if (this.#fleet.pools.get(id)) return undefined;
    const { wanted } = this.#fleet.lane(id);
    // A heartbeat is due at once, and would start every lane whatever the person had asked for.
    const waits = wanted === "down" || (wanted === "onDemand" && source === "heartbeat");
    return waits ? `${id} is stopped. \`orchestrator up ${id}\` starts it.` : undefined;
  }

  #delay(entry: Entry): string | null {
    const { schedule, clock } = entry;
    if (this.#lastMessage(entry)?.state === "held")
      return `Its last run is held: ${this.#fleet.standings.heldReason(this.#worker)}`;
    if (clock.due !== null && this.#allowedFrom(schedule) > Math.max(clock.due, this.#now)) {
      return `${this.#worker} has had its ${MOST_RUNS_AN_HOUR} runs for this hour.`;
    }
    const missed = schedule.timing.kind === "at" && !schedule.off && clock.due === null && clock.lastRun === null;
    return missed ? "Its time had passed when it was first seen." : null;
  }

  /** The run and the clock's advance are one write, so a slot runs once whatever is killed. */
  #takeSlot(entry: Entry): void {
    const { schedules } = this.#fleet.store;
    const { schedule, clock } = entry;
    const slot = clock.due ?? this.#now;
    if (!this.#isRunning(entry)) {
      this.#post(entry);
      if (isAgentWritable(schedule)) schedules.countRun(this.#worker, this.#now);
    }
    clock.due = slotAfter(schedule.timing, this.#now, slot);
    this.#corrections.forget(scheduleId(this.#worker, schedule.name));
    if (this.#isSpent(entry) && !this.#mayRunAgain(entry)) schedules.remove(this.#worker, schedule.name);
    else schedules.setClock(this.#worker, clock);
  }

  #post({ schedule, clock }: Entry): MessageRow | undefined {
    const { mail } = this.#fleet;
    const [sender, recipient] = [SCHEDULE_SENDER, this.#worker];
    const key = `${scheduleId(recipient, schedule.name)}@${newId()}`;
    const { chain, fresh } = schedule;
    const text = runText(recipient, schedule);
    const dueAt = schedule.source === "heartbeat" ? null : clock.due;
    Object.assign(clock, { lastRun: this.#now, lastKey: key });
    if (recipient !== MAIN) return mail.post({ kind: "scheduled", sender, recipient, key, text, chain, fresh, dueAt });
    mail.remind({ kind: "scheduled", sender, recipient, key, text, chain, dueAt });
    return undefined;
  }

  #lastMessage({ clock: { lastKey } }: Entry): MessageRow | undefined {
    return lastKey ? this.#fleet.store.messages.withKey(SCHEDULE_SENDER, this.#worker, lastKey) : undefined;
  }

  /** The main agent's run is open until it has been read. */
  #isRunning(entry: Entry): boolean {
    const { lastKey } = entry.clock;
    if (this.#worker === MAIN) return lastKey !== null && this.#fleet.store.reports.isUnread(SCHEDULE_SENDER, lastKey);
    const last = this.#lastMessage(entry);
    return last !== undefined && isOpen(last);
  }
}
