import { interleave, type Row } from "../row.ts";
import { ask, newPrompt } from "../timing.ts";

const median = (samples: number[]): number => samples.toSorted((a, b) => a - b)[Math.floor(samples.length / 2)];

/** Two lanes that differ only in `restrictToWorkspace`, each in a git repository, whose guarded files cost mounts. */
export const sandbox: Row = {
  manifest: { workers: ["restricted", { id: "unrestricted", restrictToWorkspace: false }] },
  async measure(fleet) {
    for (const lane of ["restricted", "unrestricted"]) await fleet.exec("git", ["init", "-q", lane]).ok();
    await fleet.ok("up");
    fleet.server.script = ({ last }) =>
      last.role === "tool" ? "done" : { tools: [{ name: "bash", args: { command: "echo ran" } }] };

    /** From the request that the model answers with a command to the one that brings its output. */
    const timeCommand = (lane: string) => async () => {
      await ask(fleet, [lane], newPrompt());
      const [call, result] = fleet.server.requests.splice(0);
      if (result.last.text.trim() !== "ran") throw new Error(`The command failed in ${lane}: ${result.last.text}`);
      return result.at - call.at;
    };
    const samples = await interleave(
      { warmUps: 10, rounds: 101 },
      { floor: timeCommand("unrestricted"), ours: timeCommand("restricted") },
    );
    const title = "A command in the sandbox, from the model's call to its result (target: the floor and 15 ms)";
    const targets = [{ atMost: Number((median(samples.floor) + 15).toFixed(1)) }];
    return [{ title, unit: "ms", floor: "an unrestricted lane", samples, targets }];
  },
};
