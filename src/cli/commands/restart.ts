import type { Client } from "../../protocol/client.ts";
import type { Hello } from "../../protocol/methods.ts";
import { badInput } from "../../system/failure.ts";
import { findNode } from "../../system/node.ts";
import type { Run } from "../command.ts";
import { flagsOf, type OverrideOptions } from "../flags.ts";
import { withFleet } from "../fleet.ts";
import { reportStart } from "../lanes-table.ts";
import { print, printJson } from "../output.ts";
import { ensureSupervisor, seeOut } from "../supervisor-process.ts";

async function replaceSupervisor(client: Client): Promise<Hello> {
  await client.hello();
  // If no Node can be had, the old supervisor must still be there.
  findNode();
  await seeOut(client.root, "handOver", { successor: process.pid });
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
    return reportStart(await client.call("restart", { workers: args, env: process.env, fresh, flags }), json);
  });
