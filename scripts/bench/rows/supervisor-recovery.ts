import { interleave, laneNames, type Row } from "../row.ts";
import { bareNode, timeOf } from "../timing.ts";

export const supervisorRecovery: Row = {
  manifest: { workers: laneNames(3) },
  async measure(fleet) {
    await fleet.ok("up");
    const killAndAsk = async () => {
      const { pid } = (await fleet.status()).supervisor;
      return timeOf(() => {
        process.kill(pid, "SIGKILL");
        return fleet.untilStatus(({ supervisor }) => supervisor.pid !== pid);
      });
    };
    const samples = await interleave({ warmUps: 1, rounds: 7 }, { floor: bareNode(fleet), ours: killAndAsk });
    const title = "kill -9 of the supervisor → a new one answers";
    return [{ title, unit: "ms", floor: "Node on an empty file", samples, targets: [{ atMost: 2000 }] }];
  },
};
