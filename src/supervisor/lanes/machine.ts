// The life of one lane, as a pure function. It compares what should run with what does, and says what to do about it.
import type { ProcessId } from "../../system/processes.ts";

export const RESTART_POLICY = {
  /** The pause after each crash in a row. One more crash, and the lane has failed. */
  pausesMs: [0, 250, 1000, 2000, 4000],
  /** A process that has lived this long ends the row. So does a message that ends. */
  stableMs: 60_000,
};

/** `onDemand` is not running until mail comes; `down` was stopped by the person, and mail waits. */
export type Wanted = "up" | "onDemand" | "down";

export interface Fault {
  /** Unset when the process died by itself: how it ended is then the cause. */
  cause?: string;
  /** `hopeless` is not tried again; `blameless` is not the lane's doing, and is tried again without limit. */
  kind?: "hopeless" | "blameless";
}

export interface LaneProcess {
  launch: number;
  config: string;
  phase: "starting" | "ready" | "ending";
  startedAt: number;
  /** Known before the process may open the transcript. */
  id: ProcessId | null;
  /** It speaks another version of the protocol. */
  outdated: boolean;
  /** Why it is ending, unless that was asked for. */
  fault: Fault | null;
}

export interface Lane {
  wanted: Wanted;
  /** A digest of all that it is launched with. Null for a worker that is disabled or no longer in the manifest. */
  config: string | null;
  process: LaneProcess | null;
  pane: string | null;
  launches: number;
  /** In a row. */
  crashes: number;
  /** After crashes, since the person last started it. */
  restarts: number;
  /** How the latest process ended, if that was not asked for. */
  lastExit: string | null;
  retryAt: number | null;
  failed: boolean;
  /** It should run, but has given up its process, or is giving it up, until it is woken. */
  asleep: boolean;
}

export type LaneEvent =
  | { type: "configured"; config: string | null }
  /** With `asleep`, a lane that has no process gets none until it is woken. */
  | { type: "wanted"; wanted: Wanted; asleep?: boolean }
  | { type: "restart"; asleep?: boolean }
  | { type: "sleep" | "wake" }
  /** The tmux server that had its window is gone. */
  | { type: "paneLost" }
  | { type: "messageEnded" }
  /** Time has passed, or the lane's work has changed. */
  | { type: "look" }
  | { type: "spawned"; launch: number; id: ProcessId | null; pane?: string }
  | { type: "ready"; launch: number; outdated: boolean }
  | { type: "fault"; launch: number; fault: Fault }
  /** The process and all that it started are proven gone. */
  | { type: "exited"; launch: number; how: string };

export type LaneEffect = { type: "launch" | "end"; launch: number } | { type: "closePane" | "restPane" };

export interface Circumstances {
  now: number;
  /** In a turn, or not known to be out of one. */
  busy: boolean;
}

export const NEW_LANE: Lane = {
  wanted: "onDemand",
  config: null,
  process: null,
  pane: null,
  launches: 0,
  crashes: 0,
  restarts: 0,
  lastExit: null,
  retryAt: null,
  failed: false,
  asleep: false,
};

const FORGIVEN = { crashes: 0, lastExit: null, retryAt: null, failed: false };

export const shouldRun = (lane: Lane): boolean => lane.wanted === "up" && lane.config !== null;

export const isAsleep = (lane: Lane): boolean => lane.asleep && lane.process === null;

/** It has a process, or is between two. */
export const isAwake = (lane: Lane): boolean =>
  lane.process !== null || (shouldRun(lane) && !lane.asleep && !lane.failed);

/** Whether its process has to be replaced once it is idle. */
export const isStale = ({ process, config }: Lane): boolean =>
  process !== null && (process.config !== config || process.outdated);

export function step(lane: Lane, event: LaneEvent, circumstances: Circumstances): [Lane, LaneEffect[]] {
  const next = converge(react(lane, event, circumstances.now), circumstances);
  return [next, effectsOf(lane, next)];
}

function react(lane: Lane, event: LaneEvent, now: number): Lane {
  switch (event.type) {
    case "configured":
      return event.config === lane.config ? lane : { ...lane, ...FORGIVEN, config: event.config };
    case "wanted": {
      const { wanted, asleep = false } = event;
      return { ...lane, ...FORGIVEN, wanted, asleep, restarts: lane.wanted === "up" ? lane.restarts : 0 };
    }
    case "restart":
      return ending({ ...lane, ...FORGIVEN, wanted: "up", asleep: event.asleep ?? false, restarts: 0 }, null);
    case "sleep":
      return lane.process?.phase === "ready" ? ending({ ...lane, ...FORGIVEN, asleep: true }, null) : lane;
    case "wake":
      return { ...lane, asleep: false };
    case "paneLost":
      return lane.process ? lane : { ...lane, pane: null };
    case "messageEnded":
      return lane.crashes === 0 ? lane : { ...lane, crashes: 0 };
    case "look":
      return lane;
  }
  const { process } = lane;
  // News of an earlier process can come late.
  if (process?.launch !== event.launch) return lane;
  switch (event.type) {
    case "spawned":
      return { ...lane, pane: event.pane ?? lane.pane, process: { ...process, id: process.id ?? event.id } };
    case "ready":
      if (process.phase === "ending") return lane;
      return { ...lane, process: { ...process, phase: "ready", outdated: event.outdated } };
    case "fault":
      return ending(lane, event.fault);
    case "exited":
      return process.fault ? crashed(lane, process, event.how, now) : { ...lane, process: null };
  }
}

const ending = (lane: Lane, fault: Fault | null): Lane =>
  lane.process && lane.process.phase !== "ending"
    ? { ...lane, process: { ...lane.process, phase: "ending", fault } }
    : lane;

function crashed(lane: Lane, { fault, startedAt, config }: LaneProcess, how: string, now: number): Lane {
  const dead = { ...lane, process: null, lastExit: fault?.cause ?? how };
  // What has been reconfigured meanwhile deserves a try of its own.
  if (config !== lane.config) return dead;
  if (fault?.kind === "hopeless") return { ...dead, failed: true };
  if (fault?.kind === "blameless") return { ...dead, retryAt: now + 1000 };
  const earlier = now - startedAt >= RESTART_POLICY.stableMs && fault?.cause === undefined ? 0 : lane.crashes;
  const pause = RESTART_POLICY.pausesMs[earlier];
  if (pause === undefined) return { ...dead, crashes: earlier + 1, failed: true };
  return { ...dead, crashes: earlier + 1, restarts: lane.restarts + 1, retryAt: now + pause };
}

/** A time that is further off than any pause was set by a clock that has since gone back. */
const isPausing = ({ retryAt }: Lane, now: number): boolean =>
  retryAt !== null && retryAt > now && retryAt - now <= Math.max(...RESTART_POLICY.pausesMs);

function converge(lane: Lane, { now, busy }: Circumstances): Lane {
  if (lane.process) return !shouldRun(lane) || (isStale(lane) && !busy) ? ending(lane, null) : lane;
  if (lane.config === null || lane.wanted !== "up") {
    const tidy = lane.pane === null && lane.lastExit === null && !lane.asleep;
    return tidy ? lane : { ...lane, ...FORGIVEN, pane: null, asleep: false };
  }
  if (lane.asleep || lane.failed || isPausing(lane, now)) return lane;
  const launch = lane.launches + 1;
  const { config } = lane;
  const process = {
    launch,
    config,
    phase: "starting",
    startedAt: now,
    id: null,
    outdated: false,
    fault: null,
  } as const;
  return { ...lane, launches: launch, retryAt: null, process };
}

function effectsOf(before: Lane, after: Lane): LaneEffect[] {
  const { process } = after;
  if (!process && after.asleep) return before.process ? [{ type: "restPane" }] : [];
  if (!process) return !shouldRun(after) && (before.process || before.pane) ? [{ type: "closePane" }] : [];
  if (process.launch !== before.process?.launch) return [{ type: "launch", launch: process.launch }];
  return process.phase === "ending" && before.process.phase !== "ending"
    ? [{ type: "end", launch: process.launch }]
    : [];
}
