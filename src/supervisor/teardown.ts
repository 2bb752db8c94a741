import { endFamily } from "../system/process-tree.ts";
import { type ProcessId, signal, untilEnded } from "../system/processes.ts";
import { TmuxServer } from "../tmux/server.ts";
import { endJobs } from "../worktree/run-job.ts";
import { fleetMarker } from "./lanes/launch-script.ts";
import { type Place, vacate } from "./setup/place.ts";

const TMUX_GRACE_MS = 2000;

export const tmuxAt = (place: Place, env: () => NodeJS.ProcessEnv): TmuxServer =>
  new TmuxServer({ socket: place.tmuxSocket, config: place.tmuxConfig, session: place.tmuxSession, env });

export async function endTmux(server: ProcessId): Promise<void> {
  for (const name of ["SIGTERM", "SIGKILL"] as const) {
    signal(server, name);
    await untilEnded([server], TMUX_GRACE_MS);
  }
}

/** Takes down a fleet whose database can't say what runs. Its processes are known by the marker that they inherit. */
export async function abandonFleet(place: Place, tmux: TmuxServer): Promise<void> {
  const server = await tmux.server().catch(() => undefined);
  await Promise.all([endFamily(null, fleetMarker(place.root)), endJobs(place.root)]);
  if (server) await endTmux(server);
  vacate(place);
}
