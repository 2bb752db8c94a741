import { userNode } from "../../../test/rig/paths.ts";
import { Pm2 } from "../pm2.ts";
import { interleave, type Row, type Target } from "../row.ts";
import { bareNode, timeToModel } from "../timing.ts";

export const CLI_TARGETS: Target[] = [
  { of: "floor", atMost: 2 },
  { of: "peer", atMost: 0.5 },
];

export const cliSend: Row = {
  manifest: { workers: ["lane"] },
  async measure(fleet, defer) {
    const pm2 = new Pm2(fleet, userNode, 1);
    await pm2.startIdle();
    defer(() => pm2.stop());
    await fleet.ok("up");
    const samples = await interleave(
      { warmUps: 5, rounds: 31 },
      {
        floor: bareNode(fleet),
        peer: () => timeToModel(fleet, (prompt) => pm2.send(prompt)),
        ours: () => timeToModel(fleet, (prompt) => fleet.ok("send", "lane", prompt)),
      },
    );
    return [
      { title: "CLI send → request at the model", unit: "ms", floor: "bare node", samples, targets: CLI_TARGETS },
    ];
  },
};
