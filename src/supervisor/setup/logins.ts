import { localAgents } from "../../manifest/roster.ts";
import { recordLogins } from "../../sandbox/secret-paths.ts";
import type { Supervisor } from "../supervisor.ts";

const RETRY_MS = 1000;

let retry: NodeJS.Timeout | undefined;

/** Hides the logins of the environment in force and of each worker's `env`. Call it before any lane is started. */
export function hideLogins(supervisor: Supervisor): void {
  const { place, configuration, fleet, log } = supervisor;
  clearTimeout(retry);
  if (fleet.closing) return;
  try {
    recordLogins(place.root, configuration.env, localAgents(configuration.manifest));
  } catch (error) {
    // The disk may be full. Meanwhile each lane still hides the logins of its own environment.
    void log.write(error);
    retry = setTimeout(hideLogins, RETRY_MS, supervisor).unref();
  }
}
