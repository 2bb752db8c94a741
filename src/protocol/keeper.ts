// What passes between the CLI, the keeper and a supervisor that is starting.
import type { Code } from "../system/failure.ts";

/**
 * `start` gives the fleet a new environment; `adopt` keeps the one that it has; `lend` starts a supervisor for one
 * command, in a fleet that is down; `close` only takes a leftover fleet down.
 */
export type StartMode = "start" | "lend" | "adopt" | "close";

/** The one line that a supervisor writes to stdout. `locked` means that another one holds the project. */
export type StartReport = { outcome: "started" | "locked" } | { outcome: "refused"; message: string; code: Code };

/** Like 0, an exit status after which the supervisor is not started again. */
export const EXIT_FOR_GOOD = 78;

/**
 * The supervisor's parent: a shell loop, where a second Node would cost 40 MB. A supervisor that was killed is
 * replaced at once. One that keeps failing by itself waits twice as long each time, up to 32 s.
 */
export const KEEPER_SCRIPT = `exec 3>&1 >/dev/null 2>&1
pause=0
while :; do
  born=$(date +%s)
  "$@" >&3
  case $? in
    0|${EXIT_FOR_GOOD}) exit ;;
    129|130|137|143) pause=0 ;;
  esac
  [ $(($(date +%s) - born)) -gt 60 ] && pause=0
  sleep $pause
  pause=$((pause == 0 ? 1 : pause < 32 ? pause * 2 : 32))
done`;
