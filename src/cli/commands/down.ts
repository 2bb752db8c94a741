import { readAddress } from "../../protocol/address.ts";
import type { PersonResults } from "../../protocol/methods.ts";
import { Disconnected } from "../../protocol/peer.ts";
import { Code, Failure } from "../../system/failure.ts";
import { untilEnded } from "../../system/processes.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { print, printJson } from "../output.ts";
import { seeOut, spawnSupervisor } from "../supervisor-process.ts";

const DEADLINE_MS = 60_000;

/** Resolves when the fleet's address is gone, whichever supervisor that takes. */
async function takeDown(root: string): Promise<string[]> {
  const deadline = Date.now() + DEADLINE_MS;
  while (readAddress(root)) {
    if (Date.now() > deadline) throw new Failure("The fleet did not go down within a minute.", Code.timedOut);
    try {
      return (await seeOut<PersonResults["down"]>(root, "down")).stopped;
    } catch (error) {
      if (!(error instanceof Disconnected)) throw error;
    }
    // Lanes outlive a supervisor, and only a supervisor knows them.
    const { outcome } = await spawnSupervisor(root, "close");
    await untilEnded([readAddress(root)?.keeper ?? []].flat(), outcome === "started" ? DEADLINE_MS : 100);
  }
  return [];
}

export const run: Run = ({ folder, args: workers, options }) =>
  withFleet(folder, async (client) => {
    const some = workers.length > 0;
    const stopped = some ? (await client.call("down", { workers })).stopped : await takeDown(client.root);
    if (options.json) printJson({ stopped });
    else print(`${some ? `Stopped: ${workers.join(", ")}` : "The fleet is down"}. Queues and conversations are kept.`);
    return undefined;
  });
