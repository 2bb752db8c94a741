import { localAgents } from "../manifest/roster.ts";
import type { Manifest, Worker } from "../manifest/types.ts";
import { hasCap } from "../policy/budget.ts";
import type { Briefing } from "../protocol/lane-methods.ts";
import { writableBy } from "../sandbox/fleet-path.ts";
import type { MessageRow } from "../store/messages.ts";
import { briefingText, MAIN, openRequestsText } from "./wording.ts";

/** All that an agent is told which depends on the rest of the fleet, and so must change without a restart. */
export function briefingOf(manifest: Manifest, worker: Worker, awaited: MessageRow[] = []): Briefing {
  const { names, keyVariables } = manifest;
  const everyone = localAgents(manifest);
  return {
    sessionName: worker.id === MAIN ? names.main : `${names.sessionPrefix} / ${worker.title}`,
    text: briefingText(manifest, worker),
    openRequests: openRequestsText(awaited),
    capped: hasCap(worker.budgets),
    keyCapped: worker.budgets.keyDollars < Infinity,
    neighbours: {
      folders: everyone.map(({ cwd }) => cwd),
      writable: [...new Set(writableBy(everyone))],
      extensions: [...new Set(everyone.flatMap(({ extensions }) => extensions.filter((path) => path.startsWith("/"))))],
      keyVariables,
    },
  };
}
