// What any agent may ask, whether it is a lane or `chat`: tools, budgets and the response cache.

import type { Worker } from "../../manifest/types.ts";
import { budgetLeft, spentBudget } from "../../policy/budget.ts";
import { ruleOn } from "../../policy/tools.ts";
import type { LaneMethod, LaneParams } from "../../protocol/lane-methods.ts";
import { StorageFailure } from "../../store/database.ts";
import { badInput, messageOf } from "../../system/failure.ts";
import { type ToolActions, toolNamed } from "../../tools/index.ts";
import { recentMemoriesText } from "../../tools/memory.ts";
import type { Supervisor } from "../supervisor.ts";
import { memoryActions } from "./memory.ts";
import { messagingActions } from "./messaging.ts";
import { scheduleActions } from "./schedule.ts";
import { searchFor } from "./search.ts";
import { allLanes } from "./status.ts";
import { worktreeActions } from "./worktrees.ts";

const MEMORIES_IN_PASS = 5;

export type LaneMethods = { [M in LaneMethod]: (params: LaneParams<M>) => unknown };

/** Who makes a tool call, and in which turn. */
export interface Caller {
  id: string;
  worker: Worker;
  turn: string;
  /** Names the tool call. */
  key: string;
  chain: string;
  /** For a chat, which no new process carries on: aborts when it has gone. */
  left?: AbortSignal;
}

export function agentMethods(supervisor: Supervisor, id: string, worker: () => Worker | undefined, left?: AbortSignal) {
  const { db, usage, responses, events, toolResults } = supervisor.store;
  // A subagent spends the budget of the agent that it descends from.
  const payer = worker()?.lineage?.root ?? id;
  const listed = (): Worker => {
    const agent = worker();
    if (!agent) throw badInput(`${id} is no longer in the manifest.`);
    return agent;
  };
  const callerOf = (turn: string, key: string): Caller => {
    return { id, worker: listed(), turn, key, chain: supervisor.fleet.mail.chainOf(id, turn), left };
  };
  /** A lane repeats a request until it is answered or refused, and only storage is worth waiting for. */
  const refuse = (error: unknown) => {
    throw error instanceof StorageFailure ? error : badInput(messageOf(error));
  };
  return {
    "lane.tool"({ turn, key, name, args }) {
      // The lane has asked the same rules, but not for a call that it finishes after a crash.
      const caller = callerOf(turn, key);
      const ruling = ruleOn(caller.worker.tools, { name, args: Object(args) });
      if (ruling.kind === "refuse") throw badInput(ruling.text);
      if (ruling.kind === "pretend") return ruling.text;
      const run = () => toolNamed(name).run(args, toolActions(supervisor, caller));
      return db.commit(() => toolResults.once(id, key, run)).catch(refuse);
    },
    "lane.result"({ name, task }) {
      const caller = callerOf(task, task);
      const ruling = ruleOn(caller.worker.tools, { name, args: {} });
      if (ruling.kind === "refuse") throw badInput(ruling.text);
      // A dry run recorded no task: what it answered was the text for the model.
      if (ruling.kind === "pretend") return task;
      return toolNamed(name).wait?.result(task, toolActions(supervisor, caller)).catch(refuse);
    },
    "lane.abandon": ({ name, task }) =>
      db.commit(() => toolNamed(name).wait?.abandon?.(task, toolActions(supervisor, callerOf(task, task)))),
    "lane.memories": () => recentMemoriesText(supervisor.store, MEMORIES_IN_PASS) || "(none yet)",
    "lane.search": ({ query }) => searchFor(listed(), query, supervisor.configuration.env),
    "lane.usage": (record) =>
      db.commit(() => {
        usage.add(payer, record);
        supervisor.store.changes.touch(payer);
      }),
    "lane.permit"({ paidByKey }) {
      const budgets = worker()?.budgets;
      const spent = usage.spentToday(payer);
      return budgets && (spentBudget(budgets, spent, paidByKey) ?? budgetLeft(budgets, spent, paidByKey));
    },
    "lane.cached": ({ key }) => responses.get(id, key, worker()?.cacheTtl ?? 0),
    "lane.cache": ({ key, response }) => db.attempt(() => responses.put(id, key, response)),
    "lane.note": ({ type, detail }) => events.add({ type, worker: id, detail }),
  } satisfies Partial<LaneMethods>;
}

const toolActions = (supervisor: Supervisor, caller: Caller): ToolActions => ({
  ...messagingActions(supervisor, caller),
  ...memoryActions(supervisor, caller),
  ...scheduleActions(supervisor, caller),
  ...worktreeActions(supervisor, caller),
  spawn: (task, profile) => supervisor.subagents.spawn(caller, task, profile),
  subagentResult: (task) => supervisor.subagents.result(caller.id, task),
  abandonSubagent: (task) => supervisor.subagents.abandon(caller.id, task),
  lanes: () => allLanes(supervisor.fleet),
});
