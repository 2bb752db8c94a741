import { startRpcPi } from "../plain-pi.ts";
import { interleave, type Row } from "../row.ts";
import { ask, timeToModel } from "../timing.ts";

/** Both sides get one prompt a round, so their conversations are always of the same length. */
export const socketSend: Row = {
  manifest: { workers: ["lane"] },
  async measure(fleet, defer) {
    await fleet.ok("up");
    const pi = startRpcPi(fleet);
    defer(pi.stop);
    const samples = await interleave(
      { warmUps: 20, rounds: 101 },
      {
        floor: () => timeToModel(fleet, pi.ask),
        ours: () => timeToModel(fleet, (prompt) => ask(fleet, ["lane"], prompt)),
      },
    );
    const title = "Socket send → request at the model";
    return [{ title, unit: "ms", floor: "Pi's RPC mode", samples, targets: [{ of: "floor", atMost: 2 }] }];
  },
};
