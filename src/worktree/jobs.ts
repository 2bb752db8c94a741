// What the worktree program can be asked. It does one job for one lane, and exits.
import type { WorktreeSettings } from "../manifest/types.ts";
import type { Secrets } from "../policy/command-environment.ts";
import type { Neighbours } from "../protocol/lane-methods.ts";
import type { Site } from "../sandbox/rules.ts";
import type { Diff, Measured, Verdict } from "./change.ts";

/** All that it takes to enter a lane's sandbox. It holds no secret. */
export interface Owner {
  id: string;
  pool: string | undefined;
  site: Site;
  neighbours: Neighbours;
  settings: WorktreeSettings;
  execTimeout: number;
}

/** What removing a worktree would delete. */
export interface Losses {
  /** Describes the work that has not landed, if there is any. */
  work: string | null;
  /** Whether each goes. A folder that is no longer our worktree stays, and so does a branch that is in use. */
  folder: boolean;
  branch: boolean;
  /** The files that no commit holds as they are, ignored ones too. A name that ends in a slash is a whole folder. */
  files: string[];
}

export interface Jobs {
  create(): null;
  /** Gives the paths of `copy` that the project lacks. */
  setUp(): string[];
  measure(): Measured;
  diff(options: { mostBytes: number; path?: string }): Diff;
  /** Moves a worktree with nothing unlanded to the tip of `into`, and says what it did. */
  startAfresh(): string;
  /** Asked again with the same id, it first finishes or undoes what it had begun. */
  land(options: { id: string; force: boolean }): Verdict;
  losses(): Losses;
  remove(options: { force: boolean }): null;
}

export type JobName = keyof Jobs;

export interface Order<Name extends JobName = JobName> {
  name: Name;
  options: Parameters<Jobs[Name]>[0];
  owner: Owner;
  secrets: Omit<Secrets, "keyVariables">;
  /** It is to stop at once, having only put right what an earlier process left half done. */
  stopped: boolean;
}

export type Answer = { result: unknown } | { error: string };
