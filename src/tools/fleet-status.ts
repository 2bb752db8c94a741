import * as z from "zod";
import type { WorkerStatus } from "../protocol/methods.ts";
import { excerpt } from "../system/text.ts";
import { changeText } from "../worktree/change.ts";
import { type Tool, tool } from "./tool.ts";

export interface StatusActions {
  lanes(): WorkerStatus[];
}

function laneLine({ id, state, reason, unconfined, queued, held, task, branch, change }: WorkerStatus): string {
  const facts = [
    reason ? `${state} (${excerpt(reason, 300)})` : state,
    unconfined && "unconfined",
    queued > 0 && `${queued} queued`,
    held > 0 && `${held} held`,
    task && `on: ${excerpt(task, 100)}`,
    change && `${branch} has ${changeText(change)}`,
  ];
  return `${id}: ${facts.filter(Boolean).join("; ")}`;
}

export const statusTools: Tool<StatusActions>[] = [
  tool({
    name: "fleet_status",
    description:
      "List every lane with its state, its queue and any work that it has not landed. " +
      "Don't call it in a loop to wait: replies reach you as new messages.",
    parameters: z.object({}),
    run: (_, actions) => actions.lanes().map(laneLine).join("\n") || "The fleet has no lanes.",
  }),
];
