import { userNode } from "../../../test/rig/paths.ts";
import { piInTmux } from "../plain-pi.ts";
import { Pm2 } from "../pm2.ts";
import { interleave, laneNames, type Row } from "../row.ts";
import { ask, timeToModel } from "../timing.ts";

/** From nothing running until each agent has taken a prompt to the model. Only we are sent ours after starting. */
export const up = ({ lanes, rounds, timesFloor }: { lanes: number; rounds: number; timesFloor: number }): Row => ({
  manifest: { workers: laneNames(lanes) },
  async measure(fleet) {
    const plain = piInTmux(fleet, lanes);
    const pm2 = new Pm2(fleet, userNode, lanes);
    const cycle = (start: (prompt: string) => unknown, stop: () => unknown) => () =>
      timeToModel(fleet, start, lanes).finally(stop);
    const upAndAsk = async (prompt: string) => {
      await fleet.ok("up");
      await ask(fleet, ["@all"], prompt);
    };
    const samples = await interleave(
      { warmUps: 1, rounds },
      {
        floor: cycle(plain.start, plain.stop),
        peer: cycle(
          (prompt) => pm2.start(prompt),
          () => pm2.stop(),
        ),
        ours: cycle(upAndAsk, () => fleet.ok("down")),
      },
    );
    const title = lanes === 1 ? "up, 1 lane, until it answers" : `up, ${lanes} lanes, until all answer`;
    return [{ title, unit: "ms", floor: "plain Pi in tmux", samples, targets: [{ of: "floor", atMost: timesFloor }] }];
  },
});
