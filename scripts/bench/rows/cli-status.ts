import { userNode } from "../../../test/rig/paths.ts";
import { Pm2 } from "../pm2.ts";
import { interleave, laneNames, type Row } from "../row.ts";
import { bareNode, timeOf, timeToModel } from "../timing.ts";
import { CLI_TARGETS } from "./cli-send.ts";

const LANES = 8;

export const cliStatus: Row = {
  manifest: { workers: laneNames(LANES) },
  async measure(fleet, defer) {
    const pm2 = new Pm2(fleet, userNode, LANES);
    defer(() => pm2.stop());
    await timeToModel(fleet, (prompt) => pm2.start(prompt), LANES);
    await fleet.ok("up");
    const samples = await interleave(
      { warmUps: 5, rounds: 31 },
      {
        floor: bareNode(fleet),
        peer: () => timeOf(() => pm2.run("status")),
        ours: () => timeOf(() => fleet.ok("status")),
      },
    );
    return [{ title: `CLI status, ${LANES} lanes`, unit: "ms", floor: "bare node", samples, targets: CLI_TARGETS }];
  },
};
