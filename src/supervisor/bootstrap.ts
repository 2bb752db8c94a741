import type { Supervisor } from "./supervisor.ts";

/** Called whenever the manifest has been read again, before any lane is started for it. */
export function bootstrapIfDue(_supervisor: Supervisor): void {}
