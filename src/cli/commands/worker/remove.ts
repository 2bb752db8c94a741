import { editManifest, removeWorker } from "../../../manifest/index.ts";
import { findProjectRoot } from "../../../system/project.ts";
import type { Run } from "../../command.ts";
import { unknownSelectors } from "../../doctor/selectors.ts";
import { print, printJson } from "../../output.ts";
import { approveRemoval } from "../../removal.ts";
import {
  describeLosses,
  describeWorktree,
  type ForceOption,
  removeWorktrees,
  surveyWorktrees,
  worktreesOf,
} from "../../worktrees.ts";

export const run: Run<ForceOption & { json?: boolean }> = async ({ folder, args: [id = ""], options }) => {
  const root = findProjectRoot(folder);
  await editManifest(root, process.env, unknownSelectors, (document) => removeWorker(document, id));
  const worktrees = worktreesOf(root, id);
  const forced = options.force ? await surveyWorktrees(root, id) : [];
  if (forced.length > 0) await approveRemoval(describeLosses(root, forced), { yes: true });
  const deleted = await removeWorktrees(forced, options);
  const left = options.force ? [] : worktrees.map((worktree) => `Kept ${describeWorktree(worktree)}.`);
  const kept = worktrees.length > 0 ? "queue and conversations" : "folder, queue and conversations";
  if (options.json) printJson({ id, deleted });
  else print([`Removed ${id}. Its ${kept} are kept.`, ...left].join("\n"));
};
