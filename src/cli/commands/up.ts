import { readAddress } from "../../protocol/address.ts";
import type { Client } from "../../protocol/client.ts";
import type { Started } from "../../protocol/methods.ts";
import { messageOf } from "../../system/failure.ts";
import type { Run } from "../command.ts";
import { flagsOf, type OverrideOptions } from "../flags.ts";
import { sharedEnvironment, withFleet } from "../fleet.ts";
import { stayInForeground } from "../foreground.ts";
import { reportStart } from "../lanes-table.ts";
import { say } from "../output.ts";
import { withSupervisor } from "../supervisor-process.ts";
import { canAsk, confirmTrust } from "../terminal.ts";

/** The person's answer, or nothing if there is nobody or nothing to ask. */
async function askTrust(client: Client, workers: string[]): Promise<boolean | undefined> {
  const untrusted = canAsk() ? await client.call("untrusted", { workers }) : [];
  return untrusted.length > 0 ? confirmTrust(untrusted.map(({ worker, cwd }) => `${cwd} (${worker})`)) : undefined;
}

interface Options extends OverrideOptions {
  trust?: boolean;
  foreground?: boolean;
  json?: boolean;
}

function bringUp(client: Client, workers: string[], options: Options): Promise<Started> {
  const flags = flagsOf(options);
  const up = async (startedHere: boolean) => {
    const trust = options.trust ?? (await askTrust(client, workers));
    // After a crash or a reboot, a lane that the person had stopped stays stopped.
    return client.call("up", { workers, env: sharedEnvironment(), trust, flags, keepStopped: startedHere });
  };
  return withSupervisor(client.root, up, "start");
}

export const run: Run<Options> = ({ folder, args, options }) =>
  withFleet(folder, async (client) => {
    const starting = bringUp(client, args, options).then((started) => reportStart(started, options.json));
    if (!options.foreground) return starting;
    // A fleet that came back on its last good manifest needs its service all the same.
    await starting.catch((error) => (readAddress(client.root) ? say(messageOf(error)) : Promise.reject(error)));
    await stayInForeground(client, options.json);
    return undefined;
  });
