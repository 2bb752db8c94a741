import {
  appendFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  truncateSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createFile } from "../../system/create-file.ts";
import { badInput, errnoOf } from "../../system/failure.ts";
import { recordMade } from "../../system/ledger.ts";
import { manifestPath, SCHEMA_FILE } from "../../system/project.ts";
import { writeFailure } from "../../system/write-failure.ts";
import { quoted } from "../findings.ts";
import { manifestJsonSchema } from "../json-schema.ts";
import type { Environment } from "../types.ts";
import { codingTeam } from "./coding-team.ts";
import { type FoundModel, findModel } from "./find-model.ts";
import { manifestText, repositoryWorkers, templates } from "./templates.ts";

export interface CreatedManifest extends FoundModel {
  path: string;
  workers: string[];
  /** For a team in worktrees: the command that work must pass to land, or null if none was found. */
  check?: string | null;
}

/** In a worktree or submodule, `.git` is a file. */
const inGitRepository = (folder: string): boolean =>
  existsSync(join(folder, ".git")) || (folder !== dirname(folder) && inGitRepository(dirname(folder)));

function workersFor(root: string, template: string | undefined) {
  if (template === undefined && inGitRepository(root)) return repositoryWorkers;
  if (template === "team" && inGitRepository(root)) return codingTeam(root, existsSync(join(root, ".git")));
  return templates.get(template ?? "assistant");
}

/** A symlink that leads nowhere takes its name too. */
const isTaken = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

export function ignoreSecrets(path: string): void {
  const before = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  const rules = before.toString();
  // The last rule that matches a file decides.
  const deciding = rules.split(/\r?\n/).findLast((rule) => rule.startsWith("!") || /^\/?claw\.env *$/.test(rule));
  if (deciding && !deciding.startsWith("!")) return;
  try {
    appendFileSync(path, `${rules === "" || rules.endsWith("\n") ? "" : "\n"}claw.env\n`);
  } catch (error) {
    // A part of the rule would hide other files from git.
    if (existsSync(path) && statSync(path).size > before.length) truncateSync(path, before.length);
    throw writeFailure(path, error);
  }
}

/** Writes a manifest and its schema, and keeps claw.env out of git. Never overwrites, and a failure leaves nothing. */
export function writeFirstManifest(root: string, text: string): void {
  const path = manifestPath(root);
  const piFolder = dirname(path);
  const [rules, schema] = [join(piFolder, ".gitignore"), join(piFolder, SCHEMA_FILE)];
  const made = [piFolder, rules, schema, path].filter((one) => !isTaken(one));
  try {
    mkdirSync(piFolder, { recursive: true });
    ignoreSecrets(rules);
    if (made.includes(schema)) createFile(schema, `${JSON.stringify(manifestJsonSchema(), null, 2)}\n`);
    createFile(path, text);
    recordMade(root, made);
  } catch (error) {
    // If a name has been taken meanwhile, the files are another command's.
    if (errnoOf(error) !== "EEXIST")
      for (const one of made.filter(existsSync)) rmSync(one, { recursive: true, force: true });
    throw writeFailure(path, error);
  }
}

/** Makes `folder` a project, from a template. */
export function createManifest(folder: string, template: string | undefined, env: Environment): CreatedManifest {
  if (!existsSync(folder)) throw badInput(`The folder ${resolve(folder)} does not exist.`);
  const root = realpathSync(folder);
  const workers = workersFor(root, template);
  if (!workers) {
    throw badInput(`There is no template ${quoted(template ?? "")}. Choose ${[...templates.keys()].join(" or ")}.`);
  }
  const found = findModel(root, env);
  const path = manifestPath(root);
  if (isTaken(path)) {
    throw badInput(`${path} already exists, and was left as it is. Edit it, or remove it to start again.`);
  }
  writeFirstManifest(root, manifestText(workers, found.model));
  const worktree = workers.find((worker) => worker.worktree)?.worktree;
  return { path, workers: workers.map(({ id }) => id), ...found, ...(worktree && { check: worktree.check ?? null }) };
}
