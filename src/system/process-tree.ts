import { isRunning, type ProcessId, type ProcessInfo, processTable, signal, untilEnded } from "./processes.ts";

const GRACE_MS = 2000;
/** Enough to outrun a process that forks as it is killed. */
const KILL_ROUNDS = 5;

/**
 * The processes that `roots` have led to. Those whose parent has died are found by the environment entry `marker`,
 * which they inherited, or by sharing a session with one that is found. Nothing is ever picked by name.
 */
function family(roots: ProcessId[], marker: string): ProcessInfo[] {
  const all = processTable.all().filter(({ pid }) => pid !== process.pid);
  const living = new Map(all.map((found) => [found.pid, found]));
  const members = new Set([
    ...roots.filter(({ pid, started }) => living.get(pid)?.started === started).map(({ pid }) => pid),
    ...processTable.holding(marker, all),
  ]);
  // A session is the family's if its leader is a member, or has died leaving a member in it.
  const ownSession = (session: number) => session > 1 && (members.has(session) || !living.has(session));
  for (const pid of members) {
    const session = living.get(pid)?.session ?? 0;
    for (const other of all) {
      if (other.parent === pid || (other.session === session && ownSession(session))) members.add(other.pid);
    }
  }
  return all.filter(({ pid }) => members.has(pid));
}

export const hasFamily = (marker: string): boolean => family([], marker).length > 0;

/** Ends `root`, if it still runs, and all that it started: TERM, a grace period, then KILL until none is left. */
export async function endFamily(root: ProcessId | null, marker: string): Promise<void> {
  let members = family(root ? [root] : [], marker);
  for (const member of members) signal(member, "SIGTERM");
  await untilEnded(members, GRACE_MS);
  for (let round = 0; round < KILL_ROUNDS && members.length > 0; round++) {
    members = family(members, marker);
    for (const member of members) signal(member, "SIGKILL");
    await untilEnded(members, GRACE_MS);
  }
  // A second agent on the same transcript would be worse than none, so this waits out even a stuck disk.
  if (root && isRunning(root)) await untilEnded([root], Number.POSITIVE_INFINITY);
}
