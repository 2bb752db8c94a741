import { runJob } from "../../maintenance/run-job.ts";
import { wipedFiles } from "../../maintenance/wiped-files.ts";
import { readAddress } from "../../protocol/address.ts";
import type { Client } from "../../protocol/client.ts";
import type { Inventory } from "../../store/reset.ts";
import { badInput, Failure } from "../../system/failure.ts";
import { finishAll } from "../../system/remove.ts";
import { DATABASE } from "../../system/state-files.ts";
import { plural } from "../../system/text.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { print, printJson } from "../output.ts";
import {
  AUTOMATIC_COPIES,
  approveAdditions,
  approveRemoval,
  describeHistory,
  describeMemories,
  describePaths,
  describeRecords,
  inventoryIn,
  type RemovalOptions,
  stateFolderOf,
} from "../removal.ts";
import { takeDown, withSupervisor } from "../supervisor-process.ts";
import { describeLosses, type ForceOption, removeWorktrees, surveyWorktrees } from "../worktrees.ts";

type Options = RemovalOptions & ForceOption & { memories?: boolean };

const forcedWorktrees = async (root: string, { force }: Options, worker?: string) =>
  force ? surveyWorktrees(root, worker) : [];

function describeDatabase(inventory: Inventory, { memories }: Options): string[] {
  const { spendingFrom, problem } = inventory;
  if (!memories && !inventory.memories) {
    throw new Failure(
      `Nothing was deleted. The memories in ${DATABASE} can't be kept, since ${problem}. ` +
        "`orchestrator restore` brings back the newest copy. Or add --memories to delete them with the rest.",
    );
  }
  return [
    ...describeRecords(inventory),
    spendingFrom ? `usage before ${spendingFrom}` : `all usage: today's can't be read, since ${problem}`,
    ...(memories ? describeMemories(inventory) : []),
  ];
}

async function wipeAll(root: string, options: Options): Promise<string[] | undefined> {
  const listed = describeLosses(root, await forcedWorktrees(root, options));
  const stateFolder = stateFolderOf(root);
  const inventory = await inventoryIn(stateFolder);
  const items = [
    ...(inventory ? describeDatabase(inventory, options) : []),
    ...listed,
    ...describePaths(root, stateFolder ? wipedFiles(stateFolder, !options.memories) : []),
  ];
  if (items.length === 0) return undefined;
  const notes = [
    readAddress(root) && "The fleet is taken down first.",
    inventory?.spendingFrom &&
      `Today's spending stays${inventory.spendingIn ? ", as of the newest automatic copy" : ""}.`,
    options.memories
      ? "Memories that were synced stay at knowledge.remote, and come back from there."
      : "Memories stay, unless you add --memories.",
  ];
  await approveRemoval([...items, AUTOMATIC_COPIES], options, notes.filter(Boolean).join(" "));
  await takeDown(root);

  const worktrees = await forcedWorktrees(root, options);
  await approveAdditions(listed, describeLosses(root, worktrees), options);
  const kept = {
    memories: !options.memories,
    spendingFrom: inventory?.spendingFrom,
    spendingIn: inventory?.spendingIn,
  };
  const deleted: string[] = [];
  await finishAll(
    async () => deleted.push(...(await removeWorktrees(worktrees, options))),
    async () => stateFolder && deleted.push(...(await runJob("wipe", root, stateFolder, kept))),
  );
  return deleted;
}

/** A fleet that is down is lent a supervisor, which starts no schedule or bridge, and is down again afterwards. */
async function borrowing<Result>(root: string, use: () => Promise<Result>): Promise<Result> {
  const wasDown = readAddress(root) === undefined;
  try {
    return await withSupervisor(root, use, "lend");
  } finally {
    if (wasDown) await takeDown(root);
  }
}

async function wipeWorker(client: Client, worker: string, options: Options): Promise<string[]> {
  if (options.memories) {
    throw badInput(
      "Memories belong to no one worker. `orchestrator memory forget --purge ID` deletes one, " +
        "and `orchestrator wipe --memories` all of them.",
    );
  }
  const { root } = client;
  const plan = await borrowing(root, () => client.call("wipe", { worker, dryRun: true }));
  const whose = plan.subagents.length > 0 ? `${worker} and its ${plural(plan.subagents.length, "subagent")}` : worker;
  const listed = describeLosses(root, await forcedWorktrees(root, options, worker));
  const rows = `of ${whose}: ${describeHistory(plan)}, all events and cached replies`;
  await approveRemoval(
    [rows, ...listed, ...describePaths(root, plan.paths), AUTOMATIC_COPIES],
    options,
    "Its spending stays. So do memories, and what it has sent to other agents.",
  );
  const worktrees = await forcedWorktrees(root, options, worker);
  await approveAdditions(listed, describeLosses(root, worktrees), options);
  const deleted: string[] = [];
  await finishAll(
    async () => deleted.push(...(await borrowing(root, () => client.call("wipe", { worker }))).paths),
    async () => deleted.push(...(await removeWorktrees(worktrees, options))),
  );
  return deleted;
}

export const run: Run<Options> = ({ folder, args: [worker], options }) =>
  withFleet(folder, async (client) => {
    const deleted = worker ? await wipeWorker(client, worker, options) : await wipeAll(client.root, options);
    const folders = worker ? "its folder" : "the workers' folders";
    const kept = options.force ? "The manifest is as it was." : `The manifest and ${folders} are as they were.`;
    if (options.json) printJson({ deleted: deleted ?? [] });
    else print(deleted ? `Wiped${worker ? ` ${worker}` : ""}. ${kept}` : "There is no state to wipe.");
    return undefined;
  });
