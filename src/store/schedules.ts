import { MOST_RUNS_AN_HOUR, type Schedule } from "../policy/schedule.ts";
import { HOUR } from "../policy/timing.ts";
import type { Database } from "./database.ts";

/** A schedule's place in time. */
export interface Clock {
  name: string;
  /** What `due` was worked out from. */
  timing: string;
  /** The next slot. */
  due: number | null;
  lastRun: number | null;
  /** The key of its last run's message or report. */
  lastKey: string | null;
}

/** The schedules that were added by command or tool, and the clocks of all, wherever they are defined. */
export class Schedules {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add(worker: string, schedule: Schedule): void {
    this.#db.run("INSERT INTO added_schedules VALUES (?, ?, ?)", worker, schedule.name, JSON.stringify(schedule));
  }

  added(worker: string): Schedule[] {
    const sql = "SELECT schedule FROM added_schedules WHERE worker = ? ORDER BY rowid";
    return this.#db.all<{ schedule: string }>(sql, worker).map(({ schedule }) => JSON.parse(schedule));
  }

  workersWithAdded(): string[] {
    return this.#db.all<{ worker: string }>("SELECT DISTINCT worker FROM added_schedules").map(({ worker }) => worker);
  }

  remove(worker: string, name: string): void {
    this.#db.run("DELETE FROM added_schedules WHERE worker = ? AND name = ?", worker, name);
    this.#db.run("DELETE FROM schedule_clocks WHERE worker = ? AND name = ?", worker, name);
  }

  /** Those that the agent made for itself, which belong to its history as its messages do. */
  removeMadeBy(worker: string): void {
    for (const { name, source } of this.added(worker)) if (source === "agent") this.remove(worker, name);
  }

  clocks(worker: string): Map<string, Clock> {
    const sql = "SELECT name, timing, due, lastRun, lastKey FROM schedule_clocks WHERE worker = ?";
    return new Map(this.#db.all<Clock>(sql, worker).map((clock) => [clock.name, clock]));
  }

  setClock(worker: string, { name, timing, due, lastRun, lastKey }: Clock): void {
    const sql = "INSERT OR REPLACE INTO schedule_clocks VALUES (?, ?, ?, ?, ?, ?)";
    this.#db.run(sql, worker, name, timing, due, lastRun, lastKey);
  }

  /** Counts a run against the worker's hourly allowance. Runs in the future, from a wrong clock, don't count. */
  countRun(worker: string, now: number): void {
    this.#db.run("DELETE FROM limited_runs WHERE worker = ? AND (at <= ? OR at > ?)", worker, now - HOUR, now);
    this.#db.run("INSERT INTO limited_runs VALUES (?, ?)", worker, now);
  }

  /** From when the worker's hourly allowance has room for another run. */
  allowedFrom(worker: string, now: number): number {
    const sql = `SELECT at FROM limited_runs WHERE worker = ? AND at <= ?
      ORDER BY at DESC LIMIT 1 OFFSET ${MOST_RUNS_AN_HOUR - 1}`;
    const oldest = this.#db.get<{ at: number }>(sql, worker, now);
    return oldest ? oldest.at + HOUR : 0;
  }
}
