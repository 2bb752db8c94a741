// Lets a command that has to take the fleet down bring it back as it was.
import type { LaneFlags } from "../manifest/types.ts";
import { readAddress } from "../protocol/address.ts";
import type { Client } from "../protocol/client.ts";
import { loadLastGood } from "../supervisor/setup/loading.ts";
import { placeOf } from "../supervisor/setup/place.ts";
import { answeringSupervisor, ensureSupervisor } from "./supervisor-process.ts";

/**
 * Notes the fleet's environment, the lanes that run and their flags. Gives the function that starts them so again,
 * or nothing if the fleet is not up or is in no state to tell.
 */
export async function prepareComeback(client: Client): Promise<(() => Promise<void>) | undefined> {
  const address = readAddress(client.root);
  const loaded = address && loadLastGood(placeOf(address), true);
  const status = await answeringSupervisor(client.root)
    .then((pid) => (pid ? client.call("status", {}) : undefined))
    .catch(() => undefined);
  if (!loaded || !status) return undefined;
  const listed = new Set(loaded.manifest.workers.map(({ id }) => id));
  const lanes = status.workers.filter(({ id, state }) => listed.has(id) && state !== "stopped" && state !== "disabled");
  return async () => {
    // The supervisor inherits it.
    process.env = { ...loaded.env };
    await ensureSupervisor(client.root, "start");
    const givenTo = (id: string) => JSON.stringify(loaded.flags[id] ?? { values: [] });
    for (const given of new Set(lanes.map(({ id }) => givenTo(id)))) {
      const workers = lanes.map(({ id }) => id).filter((id) => givenTo(id) === given);
      const { env, ...flags }: LaneFlags = JSON.parse(given);
      // Unlike `up`, this gives the variables to these lanes alone.
      await client.call("restart", { workers, flags, env: { ...loaded.env, ...env } });
    }
  };
}
