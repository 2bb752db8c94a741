import { publicMessage } from "../../store/messages.ts";
import { badInput } from "../../system/failure.ts";
import type { Run } from "../lanes/runs.ts";
import { sandboxNotice } from "../lanes/sandbox-notice.ts";
import type { Supervisor } from "../supervisor.ts";
import { MAIN } from "../wording.ts";
import { change } from "./change.ts";
import { checkFits } from "./lookup.ts";
import type { Methods } from "./person.ts";
import { workerStatus } from "./status.ts";

/** The lanes of one connection end with it. */
export function runMethods(supervisor: Supervisor, left: AbortSignal): Methods<"run" | "endRun"> {
  const { fleet, configuration, runs, subagents } = supervisor;
  let current: Run | undefined;

  function begin(): Run {
    left.throwIfAborted();
    left.addEventListener("abort", end);
    return runs.begin();
  }

  async function end(): Promise<boolean> {
    const run = current ?? runs.begin();
    current = undefined;
    left.removeEventListener("abort", end);
    return runs.end(run);
  }

  return {
    async run({ text, env, flags, from }) {
      current ??= begin();
      const { over, lanes } = current;
      if (text.trim() === "") throw badInput("The message is empty.");
      await supervisor.tmux.checkVersion();
      if (lanes.length === 0) supervisor.reload();
      if (configuration.error) throw badInput(configuration.error);
      const { main } = configuration.withFlags({ [MAIN]: { values: [], ...flags, env } }, env, from);
      // Nobody is there to wait out an outage, or to approve.
      const worker = { ...main, outageTimeout: 0, approvalTimeout: 0 };
      const problem = configuration.problemOf(worker);
      if (problem) throw badInput(problem);
      checkFits(fleet, worker, text);
      const message = await change(fleet, () => {
        const task = subagents.spawnForPerson(worker, text.toWellFormed(), over.signal);
        lanes.push(task.recipient);
        return task;
      });
      const { model } = workerStatus(fleet, message.recipient);
      return {
        message: publicMessage(message),
        model,
        notices: await sandboxNotice(configuration.manifest, [worker], configuration.envOf(worker)),
      };
    },

    endRun: async () => ({ closing: await end() }),
  };
}
