import type { PersonMethod, PersonParams, PersonResults } from "../../protocol/methods.ts";
import type { Supervisor } from "../supervisor.ts";
import { approvalMethods } from "./approvals.ts";
import { chatMethods } from "./chat.ts";
import { mailMethods } from "./mail.ts";
import { memoryMethods } from "./memory.ts";
import { paneMethods } from "./panes.ts";
import { runMethods } from "./run.ts";
import { scheduleMethods } from "./schedule.ts";
import { settingMethods } from "./settings.ts";
import { startingMethods } from "./starting.ts";
import { stoppingMethods } from "./stopping.ts";
import { viewMethods } from "./views.ts";
import { watchMethods } from "./watch.ts";
import { worktreeMethods } from "./worktrees.ts";

export type Methods<Names extends PersonMethod> = {
  [M in Names]: (params: PersonParams<M>) => PersonResults[M] | Promise<PersonResults[M]>;
};

export type PersonMethods = Methods<PersonMethod>;

/** All that the person may ask of this machine. `left` aborts when the client goes, which ends whatever waits for it. */
export const localMethods = (supervisor: Supervisor, left: AbortSignal): PersonMethods => ({
  ...startingMethods(supervisor, left),
  ...stoppingMethods(supervisor),
  ...approvalMethods(supervisor),
  ...chatMethods(supervisor),
  ...runMethods(supervisor, left),
  ...memoryMethods(supervisor),
  ...scheduleMethods(supervisor),
  ...mailMethods(supervisor, left),
  ...worktreeMethods(supervisor, left),
  ...settingMethods(supervisor),
  ...viewMethods(supervisor, left),
  ...paneMethods(supervisor, left),
  ...watchMethods(supervisor, left),
});

export function personMethods(supervisor: Supervisor, left: AbortSignal): PersonMethods {
  const local = localMethods(supervisor, left);
  return { ...local, ...supervisor.cluster.across(local, left) };
}
