import type { Synced } from "../../protocol/memory-methods.ts";
import { badInput } from "../../system/failure.ts";
import type { Supervisor } from "../supervisor.ts";

export class MemoryKeeper {
  constructor(_supervisor: Supervisor) {}

  /** Called at the start, and whenever the manifest has been read again. */
  reload(): void {}

  syncSoon(): void {}

  sync(): Promise<Synced> {
    throw badInput("Memories are not synced.");
  }

  async close(): Promise<void> {}
}
