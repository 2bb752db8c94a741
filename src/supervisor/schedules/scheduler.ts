// Decides when to look at each agent's schedules. All that it keeps in memory is when to look again,
// and the slots that a wrong clock made it give up.
import type { Schedule } from "../../policy/schedule.ts";
import type { ScheduleView } from "../../protocol/schedule-methods.ts";
import type { MessageRow } from "../../store/messages.ts";
import { badInput } from "../../system/failure.ts";
import { excerpt } from "../../system/text.ts";
import type { Lane } from "../lanes/machine.ts";
import { ClockCorrections } from "./clocks.ts";
import { type ScheduleHost, Sources } from "./sources.ts";
import { Timetable } from "./timetable.ts";
import { scheduleId } from "./wording.ts";

/** Each workspace is checked for changes once in so many ticks. */
export const TICKS_A_SWEEP = 5;

/** Methods other than `reload` and `tick` run inside the caller's write. */
export class Scheduler {
  readonly #host: ScheduleHost;
  readonly #sources: Sources;
  readonly #now: () => number;
  #agents: string[] = [];
  /** An agent that is not in here is looked at on the next tick. */
  readonly #alarms = new Map<string, { at: number; wanted: Lane["wanted"] }>();
  readonly #corrections = new ClockCorrections();
  #ticks = 0;
  #lastLook = 0;

  constructor(host: ScheduleHost, now = Date.now) {
    this.#host = host;
    this.#sources = new Sources(host);
    this.#now = now;
  }

  /** Called at the start, and whenever the manifest has been read again. */
  reload(): void {
    this.#sources.assignFolders();
    this.#agents = this.#sources.agents().map(({ id }) => id);
    this.#alarms.clear();
  }

  /** Called once a second while the fleet is up. */
  tick(): void {
    const now = this.#readClock();
    const share = this.#ticks++ % TICKS_A_SWEEP;
    for (const [index, id] of this.#agents.entries()) {
      const alarm = this.#alarms.get(id);
      const due = !alarm || alarm.at <= now || alarm.wanted !== this.#host.fleet.lane(id).wanted;
      if (due || (index % TICKS_A_SWEEP === share && this.#sources.filesChanged(id))) this.#runDue(id);
    }
  }

  list(workers?: string[]): ScheduleView[] {
    const everyone = () => new Set([...this.#agents, ...this.#host.fleet.store.schedules.workersWithAdded()]);
    return [...(workers ?? everyone())].flatMap((id) => this.#timetable(id).views());
  }

  add(worker: string, schedule: Schedule): ScheduleView {
    this.#host.fleet.store.schedules.add(worker, schedule);
    return this.find(scheduleId(worker, schedule.name));
  }

  find(id: string): ScheduleView {
    const found = this.list(id.split(":", 1)).find((view) => view.id === id);
    if (found) return found;
    throw badInput(`There is no schedule "${excerpt(id, 80)}". \`orchestrator schedule list\` gives the ids.`);
  }

  remove(id: string): ScheduleView {
    const view = this.find(id);
    const { source, worker, file } = view;
    if (source !== "person" && source !== "agent") {
      throw badInput(`${id} is defined in ${file ? `${worker}'s ${file}` : ".pi/claw.jsonc"}. Remove it there.`);
    }
    this.#host.fleet.store.schedules.remove(worker, nameIn(view));
    return view;
  }

  /** Gives no message for the main agent, which gets a report. */
  runNow(id: string): MessageRow | undefined {
    const view = this.find(id);
    return this.#timetable(view.worker).runNow(nameIn(view));
  }

  #runDue(id: string): void {
    const { fleet } = this.#host;
    const { db } = fleet.store;
    db.attempt(() => {
      const { wanted } = fleet.lane(id);
      this.#alarms.set(id, { at: this.#timetable(id).runDue(), wanted });
      db.afterBatch((failure) => failure && this.#alarms.delete(id));
    });
  }

  /** Reading the files uses up the sign that they have changed, and may set clocks, so the alarm no longer holds. */
  #timetable(id: string): Timetable {
    this.#alarms.delete(id);
    return new Timetable(this.#host.fleet, id, this.#sources.of(id), this.#readClock(), this.#corrections);
  }

  /** No alarm holds once the machine's clock has gone back. */
  #readClock(): number {
    const now = this.#now();
    if (now < this.#lastLook) this.#alarms.clear();
    this.#lastLook = now;
    return now;
  }
}

const nameIn = ({ id, worker }: ScheduleView): string => id.slice(worker.length + 1);
