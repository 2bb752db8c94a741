// Looks at what a worktree holds. Nothing here writes to its index or files, so it is safe under a running turn.
import { readdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isWithin } from "../policy/paths.ts";
import { entryAt } from "../sandbox/links.ts";
import { controlFolder } from "../system/project.ts";
import type { Diff, Measured } from "./change.ts";
import { type Change, isUnlanded, NO_CHANGE } from "./change.ts";
import { countCommits } from "./repository.ts";
import { asFields, fields } from "./room.ts";
import { tipOf } from "./tip.ts";
import type { Worktree } from "./worktree.ts";

const MOST_NAME_BYTES = 10_000;

export interface Survey {
  head: string;
  isOnBranch: boolean;
  /** Tracked files with edits, staged or not. */
  edited: string[];
  unmerged: string[];
  /** The lane's new files. A name that ends in a slash is a repository of its own. */
  untracked: string[];
  byproducts: string[];
}

/** Stages the paths on stdin in a copy of the index, for the rest of the script. */
export const inScratchIndex = (addOptions: string): string => `
  scratch=$(mktemp -d); trap 'rm -rf "$scratch"' EXIT
  cp -p "$(git rev-parse --git-path index)" "$scratch/index"; export GIT_INDEX_FILE="$scratch/index"
  cat >"$scratch/paths"
  [ ! -s "$scratch/paths" ] || git add ${addOptions} --pathspec-file-nul --pathspec-from-file="$scratch/paths"`;

export const isNested = (path: string): boolean => path.endsWith("/");

function stampOf({ record }: Worktree, path: string): string {
  const entry = entryAt(join(record.folder, path));
  return `${entry?.size} ${entry?.mtimeMs}`;
}

/** The paths of `copy`, from the top of the repository. */
export const copiedPaths = ({ owner, record }: Pick<Worktree, "owner" | "record">): string[] =>
  owner.settings.copy.map((path) => relative(record.top, join(owner.site.root, path)));

export async function surveyOf(tree: Worktree): Promise<Survey> {
  const room = await tree.room();
  const lines = fields(await room.git("status", "--porcelain=v2", "--branch", "-z", "-uall", "--no-renames"));
  const after = (start: string, skipped = 0) =>
    lines.flatMap((line) =>
      line.startsWith(start) ? line.slice(start.length).split(" ").slice(skipped).join(" ") : [],
    );
  const copied = copiedPaths(tree);
  const others = after("? ").filter((path) => !copied.some((top) => isWithin(path, top)));
  const isByproduct = (path: string) => tree.record.byproducts[path] === stampOf(tree, path);
  return {
    head: after("# branch.oid ").join(),
    isOnBranch: after("# branch.head ").join() === tree.branch,
    edited: after("1 ", 7),
    unmerged: after("u ", 9),
    untracked: others.filter((path) => !isByproduct(path)),
    byproducts: others.filter(isByproduct),
  };
}

export const uncommittedIn = ({ edited, unmerged, untracked }: Survey): string[] => [
  ...new Set([...edited, ...unmerged, ...untracked]),
];

/** Edited, untracked and ignored files, less our own pointer to the project. A folder of nothing else is one name. */
export async function filesOutsideCommits(tree: Worktree): Promise<string[]> {
  const options = ["--porcelain", "-z", "--no-renames", "-unormal", "--ignored", "--ignore-submodules=none"];
  const lines = fields(await (await tree.room()).git("status", ...options));
  const own = controlFolder(tree.record.folder);
  const isOwn = (path: string) =>
    isWithin(path, own) || (path === dirname(own) && readdirSync(path).join() === basename(own));
  return lines.map((line) => line.slice(3)).filter((name) => !isOwn(resolve(tree.record.folder, name)));
}

/** Runs `setup` or `check`. The untracked files that it makes are not the lane's work, until the lane changes them. */
export async function runInWorktree(tree: Worktree, command: string) {
  const own = new Set((await surveyOf(tree)).untracked);
  const failure = await (await tree.room()).run(command, tree.signal);
  const found = await surveyOf(tree);
  // Whoever stopped it may have been writing here too.
  const isOwn = (path: string) => own.has(path) || tree.signal.aborted;
  const byproducts = [...found.byproducts, ...found.untracked.filter((path) => !isOwn(path))];
  tree.save({ byproducts: Object.fromEntries(byproducts.map((path) => [path, stampOf(tree, path)])) });
  tree.signal.throwIfAborted();
  return { failure, after: { ...found, untracked: found.untracked.filter(isOwn), byproducts } };
}

/** The commits that these revisions have and `tip` lacks, apart from those that the lane started with. */
export const commitsAhead = ({ record, taken }: Worktree, tip: string, ...revisions: string[]): number =>
  countCommits(record, revisions, [tip, record.baseCommit ?? [], taken ?? []].flat());

async function compare(tree: Worktree, survey: Survey, tip: string, options: string[], mostBytes?: number) {
  const script = `${inScratchIndex("--intent-to-add")}
    base=$(git merge-base "$1" HEAD || echo "$1"); shift
    git diff --no-color --no-ext-diff --no-textconv --src-prefix=a/ --dst-prefix=b/ "$base" "$@"`;
  const input = asFields(survey.untracked.filter((path) => !isNested(path)));
  return (await tree.room()).script(script, [tip, ...options], { input, ...(mostBytes && { mostBytes }) });
}

export async function changeOf(tree: Worktree, survey: Survey, tip: string): Promise<Change> {
  const commits = commitsAhead(tree, tip, survey.head, `refs/heads/${tree.branch}`);
  const change = { ...NO_CHANGE, commits, uncommitted: uncommittedIn(survey).length };
  if (!isUnlanded(change)) return change;
  const rows = (await compare(tree, survey, tip, ["--numstat"])).output.split("\n").slice(0, -1);
  // A binary file has a dash for each count.
  const sum = (column: number) => rows.reduce((total, row) => total + (Number(row.split("\t")[column]) || 0), 0);
  return { ...change, files: rows.length, insertions: sum(0), deletions: sum(1) };
}

export async function look(tree: Worktree) {
  await tree.requireIntact();
  const [survey, { commit: tip }] = [await surveyOf(tree), await tipOf(tree, await tree.room())];
  return { survey, tip, change: await changeOf(tree, survey, tip) };
}

export const measure = async (tree: Worktree): Promise<Measured> => ({
  into: tree.into,
  change: (await look(tree)).change,
});

export async function diff(tree: Worktree, { mostBytes, path }: { mostBytes: number; path?: string }): Promise<Diff> {
  const { survey, tip, change } = await look(tree);
  const found = { into: tree.into, change, leftOut: survey.byproducts };
  if (!isUnlanded(change)) return { ...found, paths: [], patch: "", cut: false };
  const names = await compare(tree, survey, tip, ["--name-only", "-z"], MOST_NAME_BYTES);
  const { output: patch, cut } = await compare(tree, survey, tip, ["--", path ?? "."], mostBytes);
  return { ...found, paths: fields(names.output), patch, cut };
}
