import { appendFileSync, existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { badInput, Failure, messageOf } from "../../system/failure.ts";
import { recordMade } from "../../system/ledger.ts";
import { manifestPath, SCHEMA_FILE } from "../../system/project.ts";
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
  const rules = existsSync(path) ? readFileSync(path, "utf8") : "";
  // The last rule that matches a file decides.
  const deciding = rules.split(/\r?\n/).findLast((rule) => rule.startsWith("!") || /^\/?claw\.env *$/.test(rule));
  if (deciding && !deciding.startsWith("!")) return;
  appendFileSync(path, `${rules === "" || rules.endsWith("\n") ? "" : "\n"}claw.env\n`);
}

/** Writes a manifest and its schema, and keeps claw.env out of git. Never overwrites. */
export function writeFirstManifest(root: string, text: string): void {
  const path = manifestPath(root);
  const piFolder = dirname(path);
  const [rules, schema] = [join(piFolder, ".gitignore"), join(piFolder, SCHEMA_FILE)];
  const made = [piFolder, rules, schema, path].filter((one) => !isTaken(one));
  try {
    mkdirSync(piFolder, { recursive: true });
    ignoreSecrets(rules);
    if (made.includes(schema)) writeFileSync(schema, `${JSON.stringify(manifestJsonSchema(), null, 2)}\n`);
    writeFileSync(path, text, { flag: "wx" });
    recordMade(root, made);
  } catch (error) {
    throw new Failure(`Can't write ${path}: ${messageOf(error)}.`);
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
