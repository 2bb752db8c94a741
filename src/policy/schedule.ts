// What every source of timed work becomes, and the bounds on those that an agent can write.
import type { ScheduleSource } from "../protocol/schedule-methods.ts";
import { badInput, messageOf } from "../system/failure.ts";
import { isSubMinute, type QuietHours, type Timing } from "./timing.ts";

/** For one agent: made with the tool, and in each of `cron/jobs.json` and `pulses/`. */
export const MOST_OWN_SCHEDULES = 20;
export const MOST_FILE_SCHEDULES = 50;
/** Of all that one agent can write, together. Replacing schedules as they run does not get round it. */
export const MOST_RUNS_AN_HOUR = 120;

export interface Schedule {
  /** Unique for its worker. */
  name: string;
  source: ScheduleSource;
  title: string;
  timing: Timing;
  prompt: string;
  fresh?: boolean;
  quiet?: QuietHours;
  /** The chain that its runs count against. Without one, each run starts a chain. */
  chain?: string;
  /** Within the workspace. */
  file?: string;
  /** Why it is not meant to run by itself, such as "disabled". */
  off?: string;
  /** Why it could not be read. It keeps its place in time until it is mended. */
  problem?: string;
  /** It stands for a file or folder that may hold any number of schedules. */
  unreadable?: true;
}

type Identity = Pick<Schedule, "name" | "source" | "file" | "unreadable">;

export const isAgentWritable = ({ source }: Schedule): boolean => source !== "manifest" && source !== "person";

export function withinAgentRate(timing: Timing): Timing {
  if (isSubMinute(timing)) throw badInput("It would run more than once a minute, which is the limit.");
  return timing;
}

export const broken = (identity: Identity, problem: string): Schedule => ({
  ...identity,
  title: identity.name,
  timing: { kind: "manual" },
  prompt: "",
  problem,
});

/** What `read` gives, or one broken schedule that says what it threw. */
export function orBroken(identity: Identity, read: () => Schedule[]): Schedule[] {
  try {
    return read();
  } catch (error) {
    return [broken(identity, messageOf(error))];
  }
}
