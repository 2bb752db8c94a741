import { bridgeParts } from "./bridges/index.ts";
import { OldAttachments } from "./mail/old-attachments.ts";
import type { Supervisor } from "./supervisor.ts";

/** Something that runs beside the lanes for as long as the fleet is up. */
export interface Part {
  /** Called at the start, and whenever the manifest has been read again. */
  reload(): void;
  /** Resolves when nothing of it runs. The lanes have stopped by then. */
  close?(): Promise<unknown>;
  /** What `status` should say of it. */
  notices?(): string[];
}

export const partsOf = (supervisor: Supervisor): Part[] => [
  supervisor.cluster,
  supervisor.memory,
  supervisor.scheduler,
  supervisor.worktrees,
  new OldAttachments(supervisor),
  ...bridgeParts(supervisor),
];
