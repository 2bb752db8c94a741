import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { removeEmptyFolders } from "../../maintenance/wiped-files.ts";
import { badInput, messageOf } from "../../system/failure.ts";
import { madeIn } from "../../system/ledger.ts";
import {
  backupsFolder,
  controlFolder,
  findProjectRoot,
  manifestPath,
  SCHEMA_FILE,
  secretsPath,
} from "../../system/project.ts";
import { finishAll, removeIfEmpty, removePaths } from "../../system/remove.ts";
import { stateFiles } from "../../system/state-files.ts";
import type { Run } from "../command.ts";
import { print, printJson, say } from "../output.ts";
import {
  approveAdditions,
  approveRemoval,
  describeMemories,
  describePaths,
  describeRecords,
  inventoryIn,
  type RemovalOptions,
  stateFolderOf,
} from "../removal.ts";
import { serviceFor } from "../service/index.ts";
import { isInstalled } from "../service/service.ts";
import { takeDown } from "../supervisor-process.ts";
import { describeLosses, type ForceOption, removeWorktrees, requireLanded, surveyWorktrees } from "../worktrees.ts";

type Options = RemovalOptions & ForceOption & { full?: boolean };

/** The files that we made and that are as we wrote them, split by whether a file that stays needs them. */
function madeFiles(root: string): { unneeded: string[]; needed: string[] } {
  const untouched = madeIn(root).flatMap(({ kind, edited, path }) => (kind === "file" && !edited ? path : []));
  const stays = (path: string) => existsSync(path) && !untouched.includes(path);
  const [secrets, rules] = [secretsPath(root), join(root, ".pi", ".gitignore")];
  // A manifest needs its keys and its schema, and the keys need the rule that keeps them out of git.
  const needs = stays(manifestPath(root))
    ? [secrets, rules, join(root, ".pi", SCHEMA_FILE)]
    : stays(secrets)
      ? [rules]
      : [];
  return {
    unneeded: untouched.filter((path) => !needs.includes(path)),
    needed: untouched.filter((path) => needs.includes(path)),
  };
}

const madeFolders = (root: string): string[] =>
  madeIn(root).flatMap(({ kind, path }) => (kind === "folder" ? path : []));

function stateFilesOf(root: string): string[] {
  const folder = stateFolderOf(root);
  return folder ? stateFiles(folder).files : [];
}

function controlFiles(root: string): string[] {
  const folder = controlFolder(root);
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** A database that can't be read is deleted all the same. */
async function describeDatabase(root: string): Promise<string[]> {
  const inventory = await inventoryIn(stateFolderOf(root)).catch((error) => ({ problem: messageOf(error) }));
  if (!inventory) return [];
  return [...describeRecords(inventory), "all usage, today's spending too", ...describeMemories(inventory)];
}

async function survey(root: string, { force }: Options) {
  const worktrees = await surveyWorktrees(root);
  if (!force) requireLanded(worktrees);
  return worktrees;
}

export const run: Run<Options> = async ({ folder, options }) => {
  if (!options.full)
    throw badInput("clean needs --full. To reset the state and keep the manifest, use `orchestrator wipe`.");
  const root = findProjectRoot(folder);
  const listed = describeLosses(root, await survey(root, options));
  const approved = madeFiles(root).unneeded;
  const service = serviceFor(root);
  const unit = isInstalled(service) ? [service.file] : [];
  const items = [
    ...(await describeDatabase(root)),
    ...listed,
    ...describePaths(root, [...stateFilesOf(root), ...approved, ...unit, ...controlFiles(root)]),
    ...madeFolders(root).map((path) => `${relative(root, path)}, if nothing of yours is in it`),
  ];
  if (items.length > 0) await approveRemoval(items, options);
  await takeDown(root);

  // A lane may have gone on working since, so the worktrees and our files are looked at again.
  const worktrees = await survey(root, options);
  await approveAdditions(listed, describeLosses(root, worktrees), options);
  if (unit.length > 0) for (const line of service.disable()) say(line);
  const { unneeded, needed } = madeFiles(root);
  const files = [...unneeded.filter((path) => approved.includes(path)), ...unit];
  const isSetting = (path: string) => dirname(path) === dirname(manifestPath(root));
  const deleted: string[] = [];
  const remove = (paths: string[]) => {
    removePaths(paths);
    deleted.push(...paths);
  };
  await finishAll(
    async () => deleted.push(...(await removeWorktrees(worktrees, options))),
    () => remove([...stateFilesOf(root), ...files.filter((path) => !isSetting(path))]),
  );

  // These go last: with them, the command can be run again after a failure.
  const [made, folders, stateFolder] = [madeIn(root), madeFolders(root), stateFolderOf(root)];
  if (stateFolder) removeEmptyFolders(stateFolder);
  remove([...files.filter(isSetting), ...controlFiles(root)]);
  for (const path of [controlFolder(root), ...folders]) removeIfEmpty(path);

  const kept = [...new Set([manifestPath(root), backupsFolder(root), ...made.map(({ path }) => path)])].filter(
    (path) => existsSync(path) && path !== dirname(manifestPath(root)),
  );
  const user = (path: string) => (basename(path) === ".gitignore" ? "keeps claw.env out of git" : "the manifest needs");
  const why = (path: string) => (needed.includes(path) ? user(path) : "holds work of yours");
  if (options.json) printJson({ deleted, kept });
  else print(["Cleaned.", ...kept.map((path) => `Kept ${relative(root, path)}, which ${why(path)}.`)].join("\n"));
  return undefined;
};
