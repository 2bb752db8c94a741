import { appendFileSync, existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { badInput, Failure, messageOf } from "../../system/failure.ts";
import { manifestPath } from "../../system/project.ts";
import { quoted } from "../findings.ts";
import type { Environment } from "../types.ts";
import { type FoundModel, findModel } from "./find-model.ts";
import { manifestText, repositoryWorkers, templates } from "./templates.ts";

export interface CreatedManifest extends FoundModel {
  path: string;
  workers: string[];
}

/** In a worktree or submodule, `.git` is a file. */
const inGitRepository = (folder: string): boolean =>
  existsSync(join(folder, ".git")) || (folder !== dirname(folder) && inGitRepository(dirname(folder)));

function ignoreSecrets(piFolder: string): void {
  const path = join(piFolder, ".gitignore");
  const rules = existsSync(path) ? readFileSync(path, "utf8") : "";
  // The last rule that matches a file decides.
  const deciding = rules.split(/\r?\n/).findLast((rule) => rule.startsWith("!") || /^\/?claw\.env *$/.test(rule));
  if (deciding && !deciding.startsWith("!")) return;
  appendFileSync(path, `${rules === "" || rules.endsWith("\n") ? "" : "\n"}claw.env\n`);
}

/** Writes a first manifest in `folder`, and keeps claw.env out of git. Never overwrites. */
export function createManifest(folder: string, template: string | undefined, env: Environment): CreatedManifest {
  if (!existsSync(folder)) throw badInput(`The folder ${resolve(folder)} does not exist.`);
  const root = realpathSync(folder);
  const onRepository = template === undefined && inGitRepository(root);
  const workers = onRepository ? repositoryWorkers : templates.get(template ?? "assistant");
  if (!workers) {
    throw badInput(`There is no template ${quoted(template ?? "")}. Choose ${[...templates.keys()].join(" or ")}.`);
  }
  const found = findModel(root, env);
  const path = manifestPath(root);
  if (lstatSync(path, { throwIfNoEntry: false })) {
    throw badInput(`${path} already exists, and was left as it is. Edit it, or remove it to start again.`);
  }
  try {
    mkdirSync(dirname(path), { recursive: true });
    ignoreSecrets(dirname(path));
    writeFileSync(path, manifestText(workers, found.model), { flag: "wx" });
  } catch (error) {
    throw new Failure(`Can't write ${path}: ${messageOf(error)}.`);
  }
  return { path, workers: workers.map(({ id }) => id), ...found };
}
