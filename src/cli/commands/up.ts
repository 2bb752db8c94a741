import { readAddress } from "../../protocol/address.ts";
import type { Client } from "../../protocol/client.ts";
import type { Started } from "../../protocol/methods.ts";
import { Code, isFailure } from "../../system/failure.ts";
import { untilEnded } from "../../system/processes.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { stayInForeground } from "../foreground.ts";
import { reportStart } from "../lanes-table.ts";
import { say } from "../output.ts";
import { ensureSupervisor, seeOut } from "../supervisor-process.ts";

/** The person's answer, or nothing if there is nobody or nothing to ask. */
async function askTrust(client: Client, workers: string[]): Promise<boolean | undefined> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return undefined;
  const untrusted = await client.call("untrusted", { workers, env: process.env });
  if (untrusted.length === 0) return undefined;
  say("These folders hold Pi settings or extensions, which can run code as you:");
  for (const { worker, cwd } of untrusted) say(`  ${cwd} (${worker})`);
  const { createInterface } = await import("node:readline/promises");
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("Load them? The answer is remembered. [y/N] ").finally(() => terminal.close());
  return /^y(es)?$/i.test(answer.trim());
}

async function bringUp(client: Client, workers: string[], trusted: boolean | undefined): Promise<Started> {
  const { root } = client;
  const wasDown = readAddress(root) === undefined;
  const startedHere = await ensureSupervisor(root, "start");
  try {
    const trust = trusted ?? (await askTrust(client, workers));
    // After a crash or a reboot, a lane that the person had stopped stays stopped.
    return await client.call("up", { workers, env: process.env, trust, keepStopped: startedHere });
  } catch (error) {
    const code = isFailure(error) ? error.code : undefined;
    if (code === Code.badInput && wasDown && startedHere) await seeOut(root, "down");
    if (code !== Code.notUp) throw error;
    // It was going down as we came.
    await untilEnded([readAddress(root)?.keeper ?? []].flat(), 1000);
    return bringUp(client, workers, trusted);
  }
}

export const run: Run<{ trust?: boolean; foreground?: boolean; json?: boolean }> = ({ folder, args, options }) =>
  withFleet(folder, async (client) => {
    const code = reportStart(await bringUp(client, args, options.trust), options.json);
    if (!options.foreground) return code;
    await stayInForeground(client, options.json);
    return undefined;
  });
