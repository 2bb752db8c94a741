import type { Client } from "../../protocol/client.ts";
import type { Started } from "../../protocol/methods.ts";
import type { Run } from "../command.ts";
import { flagsOf, type OverrideOptions } from "../flags.ts";
import { withFleet } from "../fleet.ts";
import { stayInForeground } from "../foreground.ts";
import { reportStart } from "../lanes-table.ts";
import { withSupervisor } from "../supervisor-process.ts";
import { canAsk, confirmTrust } from "../terminal.ts";

/** The person's answer, or nothing if there is nobody or nothing to ask. */
async function askTrust(client: Client, workers: string[]): Promise<boolean | undefined> {
  const untrusted = canAsk() ? await client.call("untrusted", { workers, env: process.env }) : [];
  return untrusted.length > 0 ? confirmTrust(untrusted.map(({ worker, cwd }) => `${cwd} (${worker})`)) : undefined;
}

interface Options extends OverrideOptions {
  trust?: boolean;
  foreground?: boolean;
  json?: boolean;
}

function bringUp(client: Client, workers: string[], options: Options): Promise<Started> {
  const flags = flagsOf(options);
  return withSupervisor(client.root, async (startedHere) => {
    const trust = options.trust ?? (await askTrust(client, workers));
    // After a crash or a reboot, a lane that the person had stopped stays stopped.
    return client.call("up", { workers, env: process.env, trust, flags, keepStopped: startedHere });
  });
}

export const run: Run<Options> = ({ folder, args, options }) =>
  withFleet(folder, async (client) => {
    const code = reportStart(await bringUp(client, args, options), options.json);
    if (!options.foreground) return code;
    await stayInForeground(client, options.json);
    return undefined;
  });
