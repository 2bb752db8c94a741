// Puts what is known about a lane into one state and its reason.
import type { Activity } from "../../protocol/lane-methods.ts";
import type { LaneState } from "../../protocol/methods.ts";
import { clockTime, excerpt, plural } from "../../system/text.ts";
import { isStale, type Lane, shouldRun } from "./machine.ts";

/** Failed messages in a row after which a lane takes no more until a person has looked. */
export const MOST_FAILURES = 3;

export interface LaneFacts {
  id: string;
  lane: Lane;
  inManifest: boolean;
  /** As the lane last told it, if it is connected. */
  activity: Activity | undefined;
  /** Whether it can take a message over its connection. */
  ready: boolean;
  unresponsive: boolean;
  hasRunningMessage: boolean;
  held: number;
  /** The cap that keeps it asleep although it is wanted. */
  waitsUnder: number | undefined;
  /** The latest error, if `MOST_FAILURES` has been reached. */
  failing: string | undefined;
}

export interface Standing {
  state: LaneState;
  reason: string | null;
  needsPerson: boolean;
}

const standing = (state: LaneState, reason: string | null = null): Standing => ({
  state,
  reason,
  needsPerson: state === "blocked" || state === "failed",
});

export function standingOf(facts: LaneFacts): Standing {
  const own = facts.lane.process ? whileRunning(facts) : whileNotRunning(facts);
  if (facts.held === 0) return own;
  const held = `${plural(facts.held, "message")} held: ${heldReason(facts.id)}`;
  return { state: own.state, reason: own.reason ? `${own.reason}; ${held}` : held, needsPerson: true };
}

export const heldReason = (worker: string): string =>
  `the chain has passed maxChainMessages; \`orchestrator resume ${worker}\` lets it go on`;

/** What keeps a lane in this standing from its mail, other than work. */
export const obstacleOf = (id: string, { state, reason }: Standing): string | null =>
  state === "idle" || state === "working" || state === "starting" || reason === null
    ? null
    : `${id} ${WORDS[state]}: ${reason}`;

const WORDS = {
  disabled: "is disabled",
  stopped: "is stopped",
  sleeping: "is sleeping",
  blocked: "is blocked",
  backoff: "is in backoff",
  failed: "has failed",
  unreachable: "is unreachable",
};

function whileNotRunning({ id, lane, inManifest, waitsUnder }: LaneFacts): Standing {
  if (lane.config === null) return standing("disabled", inManifest ? "enabled is false" : "no longer in the manifest");
  if (lane.wanted === "down") return standing("stopped", `mail waits for \`orchestrator up ${id}\``);
  if (lane.wanted === "onDemand") return standing("stopped", `a message or \`orchestrator up ${id}\` starts it`);
  if (lane.asleep) return standing("sleeping", waitsUnder ? `it waits its turn, as maxAwake is ${waitsUnder}` : null);
  if (!lane.failed) return standing("backoff", `restarts at ${clockTime(lane.retryAt ?? 0)}; ${lane.lastExit}`);
  return standing(
    "failed",
    lane.crashes > 1 ? `crashed ${lane.crashes} times in a row; ${lane.lastExit}` : lane.lastExit,
  );
}

function whileRunning({ id, lane, activity, ready, unresponsive, hasRunningMessage, failing }: LaneFacts): Standing {
  const phase = lane.process?.phase;
  if (lane.process?.fault?.kind === "hopeless") return standing("starting");
  if (lane.asleep) return standing("idle", "falling asleep");
  if (phase === "ending") return shouldRun(lane) ? standing("starting", "restarting") : standing("working", "stopping");
  if (activity?.dialog) {
    return standing("blocked", `a dialog waits for an answer: "${activity.dialog}"; \`orchestrator attach ${id}\``);
  }
  const [approval] = activity?.approvals ?? [];
  if (approval) {
    const call = `${approval.tool}${approval.unconfined ? ", unsandboxed" : ""}: ${excerpt(approval.summary, 200)}`;
    return standing("blocked", `${call}; \`orchestrator approve ${approval.id}\`, or deny`);
  }
  if (activity?.cannotStore) return standing("blocked", `${activity.cannotStore} It then goes on by itself.`);
  if (phase === "starting") return standing("starting", lane.lastExit && `restarting; ${lane.lastExit.split("\n")[0]}`);
  if (!activity || !ready) return standing("starting", "reconnecting");
  if (unresponsive) return standing("working", "not responding; it is restarted after freezeTimeout");
  if (activity.overBudget)
    return standing("blocked", `${activity.overBudget}; it goes on tomorrow, or when that is raised`);
  if (activity.outage) {
    return standing("backoff", `until ${clockTime(activity.outage.until)}; ${activity.outage.cause}`);
  }
  if (activity.busy || hasRunningMessage) {
    const stale = isStale(lane) ? "restarts after this turn, to take a change" : null;
    return standing("working", [activity.doing, stale].filter(Boolean).join("; ") || null);
  }
  if (failing === undefined) return standing("idle");
  const remedy = `mend the cause, then \`orchestrator resume ${id}\``;
  return standing("blocked", `${MOST_FAILURES} messages failed in a row; ${remedy}. The last: ${failing}`);
}
