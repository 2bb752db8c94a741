import { badInput } from "../../system/failure.ts";
import { attach } from "../../tmux/attach.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";

export const run: Run = async ({ folder, args: [worker] }) => {
  const target = await withFleet(folder, (client) => client.call("locate", { worker }));
  if (!process.stdin.isTTY) throw badInput("attach needs a terminal. `orchestrator peek <worker>` prints the screen.");
  attach(target);
  return undefined;
};
