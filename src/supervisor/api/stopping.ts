// Stopping lanes, the fleet or only its supervisor.
import { readAddress } from "../../protocol/address.ts";
import { identify } from "../../system/processes.ts";
import { planWipe, wipeLane } from "../lanes/wipe.ts";
import { publishAddress } from "../setup/place.ts";
import type { Supervisor } from "../supervisor.ts";
import { MAIN } from "../wording.ts";
import { knownLane, laneNames } from "./lookup.ts";
import type { Methods } from "./person.ts";

export function stoppingMethods(supervisor: Supervisor): Methods<"down" | "wipe" | "handOver"> {
  const { fleet, store } = supervisor;
  return {
    async down({ workers: names }) {
      const ids = names?.length ? laneNames(fleet, names).map((name) => knownLane(fleet, name)) : fleet.ids();
      const stopped = ids.filter((id) => fleet.lane(id).process);
      if (names?.length && !fleet.closing) {
        await supervisor.stop(ids, "down");
      } else {
        await supervisor.close();
        supervisor.exit();
      }
      return { stopped };
    },

    async wipe({ worker, dryRun }) {
      const id = worker === MAIN ? MAIN : knownLane(fleet, worker);
      return dryRun ? planWipe(supervisor, id) : supervisor.runs.holdOpen(() => wipeLane(supervisor, id));
    },

    handOver({ successor }) {
      if (!fleet.closing) supervisor.runFiles.require();
      // Clients wait for a supervisor for as long as its keeper lives, and until the next one that is the caller.
      const keeper = successor && identify(successor);
      const address = readAddress(supervisor.place.root);
      if (keeper && address) publishAddress({ ...address, keeper });
      store.events.add({ type: "supervisor", detail: "stopped; the lanes go on" });
      if (!fleet.closing) supervisor.exit();
      return null;
    },
  };
}
