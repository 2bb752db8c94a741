import type { Supervisor } from "../supervisor.ts";

export class MemoryKeeper {
  constructor(_supervisor: Supervisor) {}

  /** Called at the start, and whenever the manifest has been read again. */
  reload(): void {}
}
