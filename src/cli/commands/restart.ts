import { readAddress } from "../../protocol/address.ts";
import type { Client } from "../../protocol/client.ts";
import type { Hello } from "../../protocol/methods.ts";
import { Disconnected } from "../../protocol/peer.ts";
import { badInput } from "../../system/failure.ts";
import { findNode } from "../../system/node.ts";
import type { Run } from "../command.ts";
import { flagsOf, type OverrideOptions } from "../flags.ts";
import { sharedEnvironment, withFleet } from "../fleet.ts";
import { reportStart } from "../lanes-table.ts";
import { print, printJson } from "../output.ts";
import { ensureSupervisor, seeOut } from "../supervisor-process.ts";

async function replaceSupervisor(client: Client): Promise<Hello> {
  // Only to learn that the fleet is not up. A supervisor that is frozen is what this command is for.
  if (!readAddress(client.root)) await client.hello();
  // If no Node can be had, the old supervisor must still be there.
  findNode();
  await seeOut(client.root, "handOver", { successor: process.pid }).catch((error) => {
    if (!(error instanceof Disconnected)) throw error;
  });
  await ensureSupervisor(client.root, "adopt");
  return client.hello();
}

export const run: Run<OverrideOptions & { fresh?: boolean; supervisor?: boolean; json?: boolean }> = ({
  folder,
  args,
  options,
}) =>
  withFleet(folder, async (client) => {
    const { fresh, supervisor, json } = options;
    const flags = flagsOf(options);
    if (args.length === 0 && (fresh || flags || !supervisor))
      throw badInput("Name the workers to restart, or give --supervisor.");
    if (supervisor) {
      const { pid, release } = await replaceSupervisor(client);
      if (!json) print(`The supervisor is now version ${release}, pid ${pid}.`);
      else if (args.length === 0) printJson({ supervisor: { pid, release } });
    }
    if (args.length === 0) return undefined;
    return reportStart(await client.call("restart", { workers: args, env: sharedEnvironment(), fresh, flags }), json);
  });
