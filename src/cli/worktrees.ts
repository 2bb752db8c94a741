// Worktrees, for the commands that delete things. These must work while the fleet is down, or its manifest broken.
import { join } from "node:path";
import { readAddress } from "../protocol/address.ts";
import { Failure } from "../system/failure.ts";
import { removeMountPoints } from "../system/ledger.ts";
import { findNode } from "../system/node.ts";
import { finishAll } from "../system/remove.ts";
import type { JobName, Losses, Order } from "../worktree/jobs.ts";
import { branchOf } from "../worktree/names.ts";
import { readRecords, type WorktreeRecord } from "../worktree/records.ts";
import { runJob } from "../worktree/run-job.ts";
import { withFleet } from "./fleet.ts";
import { describePaths } from "./removal.ts";

export interface ForceOption {
  force?: boolean;
}

/** Those of one lane or pool, or all. */
export const worktreesOf = (root: string, worker?: string): WorktreeRecord[] =>
  readRecords(root).filter(({ owner }) => worker === undefined || worker === owner.id || worker === owner.pool);

export const describeWorktree = ({ owner, folder }: WorktreeRecord): string =>
  `the worktree ${folder} and the branch ${branchOf(owner.id)}`;

function run<Name extends JobName>({ owner }: WorktreeRecord, name: Name, options: Order<Name>["options"]) {
  const order = { name, options, owner, secrets: { keys: [], ownVariables: [] } };
  return runJob<Name>(order, { node: findNode(), env: process.env }).finally(() => {
    if (!readAddress(owner.site.root)) removeMountPoints(owner.site.root);
  });
}

export type SurveyedWorktree = WorktreeRecord & { losses: Losses };

/** As `worktreesOf`, each with what deleting it would lose. */
export async function surveyWorktrees(root: string, worker?: string): Promise<SurveyedWorktree[]> {
  const surveyed: SurveyedWorktree[] = [];
  for (const record of worktreesOf(root, worker)) {
    surveyed.push({ ...record, losses: await run(record, "losses", undefined) });
  }
  return surveyed;
}

/** A line for each worktree, and under it one for each file that git can't bring back. */
export const describeLosses = (root: string, worktrees: SurveyedWorktree[]): string[] =>
  worktrees.flatMap(({ owner, folder, losses }) => {
    const parts = [losses.folder && `the worktree ${folder}`, losses.branch && `the branch ${branchOf(owner.id)}`];
    const what = parts.filter(Boolean).join(" and ") || `our record of the worktree ${folder}`;
    const [shown = folder] = describePaths(root, [folder]);
    return [
      losses.work ? `${what}, with work that has not landed: ${losses.work}` : what,
      ...losses.files.map((name) => `  ${join(shown, name)}, which is in no commit`),
    ];
  });

/** Throws if deleting these would lose work. */
export function requireLanded(worktrees: SurveyedWorktree[]): void {
  const lines = worktrees.flatMap(({ owner, folder, losses: { work } }) =>
    work ? `  ${owner.id}, in ${folder}: ${work}` : [],
  );
  if (lines.length === 0) return;
  const remedy = "Land it with `orchestrator land <worker>`, or add --force to delete it.";
  throw new Failure(["Nothing was deleted, since there is work that has not landed:", ...lines, remedy].join("\n"));
}

/** A fleet that is up has to stop the lane first, and does so only by force. Gives the folders that went. */
export async function removeWorktrees(
  worktrees: SurveyedWorktree[],
  { force = false }: ForceOption,
): Promise<string[]> {
  const remove = (worktree: WorktreeRecord) => {
    const { id: worker, site } = worktree.owner;
    return force && readAddress(site.root)
      ? withFleet(site.root, (client) => client.call("discardWorktree", { worker }))
      : run(worktree, "remove", { force });
  };
  await finishAll(...worktrees.map((worktree) => () => remove(worktree)));
  return worktrees.flatMap(({ folder, losses }) => (losses.folder ? folder : []));
}
