// What the wipe program can be asked. It is a program of its own, since the CLI's Node may have no SQLite.
import type { Inventory, Kept } from "../store/reset.ts";

export interface Jobs {
  inventory(order: { stateFolder: string }): Inventory;
  /** The fleet must be down. Gives the files that went. */
  wipe(order: { root: string; stateFolder: string; kept: Kept }): Promise<string[]>;
}

export type Answer = { result: unknown } | { error: string };
