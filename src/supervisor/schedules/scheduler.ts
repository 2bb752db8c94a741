import type { Supervisor } from "../supervisor.ts";

export class Scheduler {
  constructor(_supervisor: Supervisor) {}

  /** Called at the start, and whenever the manifest has been read again. */
  reload(): void {}

  /** Called once a second while the fleet is up. */
  tick(): void {}
}
