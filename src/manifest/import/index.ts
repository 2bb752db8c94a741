// `config import`. It is a bundle of its own, so that no other command pays for it.
import { existsSync, mkdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { badInput, Failure, isFailure } from "../../system/failure.ts";
import { ledgerPath, recordMade } from "../../system/ledger.ts";
import { manifestPath, nearestProject, secretsPath } from "../../system/project.ts";
import { replaceFile } from "../../system/replace-file.ts";
import { writeFailure, writing } from "../../system/write-failure.ts";
import { save } from "../edit/file.ts";
import { withLock } from "../edit/lock.ts";
import { parseManifest } from "../parse.ts";
import { resolvePath } from "../paths.ts";
import { readSecrets, readSources, readText, type Sources } from "../sources.ts";
import { ignoreSecrets, writeFirstManifest } from "../starter/create.ts";
import type { Environment } from "../types.ts";
import { planImport, type Report, type SourceFile } from "./plan.ts";

export interface Imported extends Report {
  source: string;
  manifest: string;
  /** Whether any file was written. */
  changed: boolean;
}

type Outcome = { report: Report; changed: boolean };

/** Writes claw.env, then the manifest that needs it. If the second fails, the first is put back. */
function saveBoth(root: string, before: Sources, after: Sources, saveManifest: () => void): void {
  if (after.secrets === before.secrets) {
    saveManifest();
    return;
  }
  const existed = existsSync(secretsPath(root));
  const path = existed ? realpathSync(secretsPath(root)) : secretsPath(root);
  const rules = join(root, ".pi", ".gitignore");
  const made = [dirname(rules), rules, path].filter((one) => !existsSync(one));
  let replaced = false;
  try {
    mkdirSync(dirname(rules), { recursive: true });
    ignoreSecrets(rules);
    writing(path, () => replaceFile(path, after.secrets, { flush: true }));
    replaced = true;
    writing(ledgerPath(root), () => recordMade(root, made));
    saveManifest();
  } catch (error) {
    // Beside a manifest, the folder and its rules may by now be another command's too.
    const ours = made.filter((one) => existsSync(one) && (one === path || !existsSync(manifestPath(root))));
    for (const one of ours) rmSync(one, { recursive: true, force: true });
    if (existed && replaced) replaceFile(path, before.secrets, { flush: true });
    throw error;
  }
}

function create(root: string, file: SourceFile, env: Environment): Outcome {
  const before = { manifest: "", secrets: readSecrets(root) };
  const { after, report } = planImport(root, file, before, env);
  saveBoth(root, before, after, () => writeFirstManifest(root, after.manifest));
  return { report, changed: true };
}

function extend(root: string, path: string, file: SourceFile, env: Environment): Outcome {
  const before = readSources(root);
  const { after, report } = planImport(root, file, before, env);
  // An editor takes no lock.
  if (readSources(root).manifest !== before.manifest) throw new Failure(`${path} changed meanwhile. Try again.`);
  saveBoth(root, before, after, () => after.manifest !== before.manifest && save(path, after.manifest));
  return { report, changed: after.manifest !== before.manifest || after.secrets !== before.secrets };
}

/** A pi-clawa project's file is the manifest already. A source is never changed, so it is only checked. */
function checkInPlace(root: string, file: SourceFile, env: Environment): Outcome {
  const sources = readSources(root);
  const { report } = planImport(root, file, { ...sources, manifest: "" }, env);
  try {
    const { workers } = parseManifest(root, sources, { HOME: env.HOME });
    const notes = ["The file is this project's manifest, and works as it is."];
    return {
      report: { ...report, workers: workers.map(({ id }) => id), secrets: [], fromDefaults: [], notes },
      changed: false,
    };
  } catch (error) {
    if (!isFailure(error)) throw error;
    const remedy = "Mend it, or move it out of .pi/ and import it from there.";
    throw badInput(`${file.path} is this project's manifest, so it is left as it is. ${remedy}\n${error.message}`);
  }
}

/** Imports into the nearest project, or makes `folder` one. If it throws, the manifest and claw.env are as they were. */
export async function importConfig(folder: string, typed: string, env: Environment): Promise<Imported> {
  const root = nearestProject(folder) ?? realpathSync(folder);
  // A shell completes a name from where it stands, whatever -C says.
  const places = [resolvePath(typed, ".", env), resolve(folder, typed)] as const;
  const source = places.find((one) => existsSync(one)) ?? places[0];
  const text = readText(source);
  if (text === undefined) throw badInput(`${source} does not exist. Give a config such as ~/.picoclaw/config.json.`);
  const file = { path: join(realpathSync(dirname(source)), source.slice(dirname(source).length)), text };
  const manifest = manifestPath(root);
  const run = async (): Promise<Outcome> => {
    if (!existsSync(manifest)) return create(root, file, env);
    const [path, one, other] = [realpathSync(manifest), statSync(manifest), statSync(source)];
    if (one.dev === other.dev && one.ino === other.ino) return checkInPlace(root, file, env);
    return withLock(`${path}.lock`, async () => extend(root, path, file, env));
  };
  try {
    const { report, changed } = await run();
    return { source, manifest, changed, ...report };
  } catch (error) {
    throw writeFailure(manifest, error);
  }
}
