import type { Activity } from "../protocol/lane-methods.ts";
import { clockTime, printable } from "../system/text.ts";

export const idleActivity = (): Activity => ({
  busy: false,
  doing: null,
  dialog: null,
  approvals: [],
  outage: null,
  overBudget: null,
  cannotStore: null,
  uncounted: [],
  progressOn: null,
  model: null,
  contextWindow: null,
  contextPercent: null,
});

/** For the pane: why the turn is paused, if it is. */
export function pauseLine({ outage, overBudget, cannotStore }: Activity): string | undefined {
  if (cannotStore) return printable(`Paused. ${cannotStore}`);
  if (outage) return printable(`Trying again at ${clockTime(outage.until)}. ${outage.cause}`);
  return overBudget ? printable(`Paused: ${overBudget}`) : undefined;
}

/** For the pane: the calls that wait for a person. */
export const approvalLines = ({ approvals }: Activity): string[] =>
  approvals.map(({ tool, summary, unconfined }) =>
    printable(
      `${tool} waits for /approve or /deny${unconfined ? ", and would run WITHOUT a sandbox" : ""}: ${summary}`,
    ),
  );
