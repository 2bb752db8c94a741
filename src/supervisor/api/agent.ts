// What any agent may ask, whether it is a lane or `chat`: tools, budgets and the response cache.
import type { Worker } from "../../manifest/types.ts";
import { spentBudget } from "../../policy/budget.ts";
import { ruleOn } from "../../policy/tools.ts";
import type { LaneMethod, LaneParams } from "../../protocol/lane-methods.ts";
import { publicMessage } from "../../store/messages.ts";
import { badInput } from "../../system/failure.ts";
import { runTool, type ToolActions } from "../../tools/index.ts";
import type { Supervisor } from "../supervisor.ts";
import { MAIN } from "../wording.ts";
import { checkFits, enabledWorker, waitingOn } from "./lookup.ts";

export type LaneMethods = { [M in LaneMethod]: (params: LaneParams<M>) => unknown };

export function agentMethods(supervisor: Supervisor, id: string, worker: () => Worker | undefined) {
  const { db, usage, responses, events } = supervisor.store;
  return {
    "lane.tool"({ turn, key, name, args }) {
      // The lane has asked the same rules, but not for a call that it finishes after a crash.
      const rules = worker()?.tools;
      const ruling = rules && ruleOn(rules, { name, args: Object(args) });
      if (ruling?.kind === "refuse") throw badInput(ruling.text);
      if (ruling?.kind === "pretend") return ruling.text;
      return db.commit(() => runTool(name, args, toolActions(supervisor, id, turn, key)));
    },
    "lane.usage": (record) => db.commit(() => usage.add(id, record)),
    "lane.permit"() {
      const budgets = worker()?.budgets;
      return budgets && spentBudget(budgets, { fleet: usage.spentToday(), own: usage.spentToday(id) });
    },
    "lane.cached": ({ key }) => responses.get(id, key, worker()?.cacheTtl ?? 0),
    "lane.cache": ({ key, response }) => db.attempt(() => responses.put(id, key, response)),
    "lane.note": ({ type, detail }) => events.add({ type, worker: id, detail }),
  } satisfies Partial<LaneMethods>;
}

function toolActions(supervisor: Supervisor, sender: string, turn: string, key: string): ToolActions {
  const { fleet } = supervisor;
  const chain = fleet.mail.chainOf(sender, turn);
  const byName = (name: string) => {
    const { workers } = fleet.manifest;
    const typed = name.trim().toLowerCase();
    return (
      workers.find(({ id }) => id.toLowerCase() === typed) ?? workers.find(({ title }) => title.toLowerCase() === typed)
    );
  };
  return {
    isMain: (name) =>
      !byName(name) && ["main", "main-claw", fleet.manifest.names.main.toLowerCase()].includes(name.toLowerCase()),
    fromMain: sender === MAIN,
    report: (text) => fleet.mail.report(sender, key, chain, text),
    request(name, text, fresh) {
      const worker = enabledWorker(supervisor, byName(name)?.id ?? name);
      if (worker.id === sender) throw badInput("That is you. Do the task yourself.");
      checkFits(fleet, worker, text);
      const message = fleet.mail.post({ kind: "request", sender, recipient: worker.id, text, chain, key, fresh });
      return { message: publicMessage(message), obstacle: waitingOn(fleet, message) };
    },
  };
}
