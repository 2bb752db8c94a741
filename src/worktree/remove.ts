// Deletes a worktree and its branch, and tells first what that would lose.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { inExactFolder } from "../sandbox/exact.ts";
import { firstLine } from "../sandbox/git.ts";
import { entryAt } from "../sandbox/links.ts";
import { Failure, messageOf } from "../system/failure.ts";
import { removeIfEmpty, removePaths } from "../system/remove.ts";
import { changeText, isUnlanded, NO_CHANGE } from "./change.ts";
import { setExcluded } from "./exclusion.ts";
import type { Losses } from "./jobs.ts";
import { recover } from "./move.ts";
import { removeRecord } from "./records.ts";
import { checkoutOf } from "./repository.ts";
import { commitsAhead, filesOutsideCommits, look } from "./survey.ts";
import { tipOf } from "./tip.ts";
import type { Worktree } from "./worktree.ts";

async function changeOnBranch(tree: Worktree) {
  const { commit } = await tipOf(tree, await tree.roomAt(tree.record.top));
  return { ...NO_CHANGE, commits: commitsAhead(tree, commit, `refs/heads/${tree.branch}`) };
}

/** When git can't tell, there may be work. */
async function atStake(tree: Worktree): Promise<string | null> {
  if (tree.record.unused) return null;
  try {
    const change = tree.isIntact ? (await look(tree)).change : await changeOnBranch(tree);
    return isUnlanded(change) ? changeText(change) : null;
  } catch (error) {
    return `it can't be told what it holds: ${messageOf(error)}`;
  }
}

export async function losses(tree: Worktree): Promise<Losses> {
  const { record, isIntact } = tree;
  const holder = entryAt(record.gitFolder) && checkoutOf(record, tree.branch);
  return {
    work: await atStake(tree),
    folder: isIntact,
    branch: record.unused?.madeBranch !== false && (!holder || holder === record.folder),
    // When git can't tell, all that is in the folder is named.
    files: isIntact ? await filesOutsideCommits(tree).catch(() => readdirSync(record.folder)) : [],
  };
}

/** Its `.git` goes last, so that a worktree which can't be emptied is still known as ours at the next try. */
function removeFolder(folder: string): void {
  removePaths(readdirSync(folder).flatMap((name) => (name === ".git" ? [] : join(folder, name))));
  removePaths([folder]);
}

/** Takes the worktree off git's list, and no other. `git worktree remove` can't, where a sandbox has mounted on it. */
function unlist({ record: { gitFolder, folder } }: Worktree): void {
  const list = join(gitFolder, "worktrees");
  for (const name of entryAt(list)?.isDirectory() ? readdirSync(list) : []) {
    if (firstLine(join(list, name, "gitdir")) !== join(folder, ".git")) continue;
    inExactFolder(join(list, name), (pinned) => removePaths([pinned]));
    removeIfEmpty(list);
  }
}

/** A folder that is no longer our worktree stays, and so does a branch that we did not make or that is in use. */
export async function discard(tree: Worktree): Promise<void> {
  const { record, branch, owner } = tree;
  if (tree.isIntact) removeFolder(record.folder);
  if (entryAt(record.gitFolder)) {
    unlist(tree);
    if (!entryAt(record.folder)) setExcluded(record, false);
    if (record.unused?.madeBranch !== false && !checkoutOf(record, branch)) {
      await (await tree.roomAt(record.top)).git("update-ref", "--no-deref", "-d", `refs/heads/${branch}`);
    }
  }
  removeRecord(owner);
}

export async function remove(tree: Worktree, { force }: { force: boolean }): Promise<null> {
  await recover(tree);
  const work = force ? null : await atStake(tree);
  if (work) throw new Failure(`${tree.owner.id} has work that has not landed (${work}), so its worktree was kept.`);
  await discard(tree);
  return null;
}
