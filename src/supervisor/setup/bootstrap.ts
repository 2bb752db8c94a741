// First-run set-up, and the homes of new workers. No file that exists is ever written over.
import { closeSync, constants, lstatSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setSetting } from "../../manifest/index.ts";
import type { Manifest, Worker } from "../../manifest/types.ts";
import { isWithin } from "../../policy/paths.ts";
import { createFile } from "../../system/create-file.ts";
import { badInput, messageOf } from "../../system/failure.ts";
import { madeIn, recordMade } from "../../system/ledger.ts";
import type { Supervisor } from "../supervisor.ts";
import { makeWorkspace } from "./place.ts";
import { type Documents, homeDocuments, livingDocuments } from "./templates.ts";

const exists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** Whether a regular file holds just this text. An agent may be changing it, so nothing here can block. */
function holds(path: string, text: string | undefined): boolean {
  const stats = lstatSync(path);
  if (text === undefined || !stats.isFile() || stats.size !== Buffer.byteLength(text)) return false;
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return readFileSync(file, "utf8") === text;
  } finally {
    closeSync(file);
  }
}

function writeMissing(root: string, folder: string, documents: Documents): void {
  for (const [name, text] of Object.entries(documents)) {
    const path = join(folder, name);
    if (exists(path)) continue;
    createFile(path, text);
    recordMade(root, [path]);
  }
}

/** Creates a worker's folder if it is missing. Only a new one under `baseDir` gets templates. */
export function makeHome(root: string, { baseDir }: Manifest, worker: Worker): void {
  const { cwd } = worker;
  if (makeWorkspace(root, cwd) && isWithin(cwd, baseDir)) writeMissing(root, cwd, homeDocuments(worker));
}

/**
 * Gives the main agent its documents and has it onboard the person, or refuses. Our own untouched templates are no
 * obstacle, so a set-up that was cut short can be finished. Returns the documents' names.
 */
export function writeLivingDocuments({ configuration: { manifest }, place: { root }, store }: Supervisor): string[] {
  const { cwd } = manifest.main;
  const documents = livingDocuments(manifest);
  const names = Object.keys(documents);
  const present = names.filter((name) => exists(join(cwd, name)));
  const untouched = madeIn(root).flatMap(({ path, edited }) => (edited ? [] : path));
  const unlisted = present.filter((name) => !untouched.includes(join(cwd, name)));
  // The ledger lacks a file outside the project, and one that was written just before a crash.
  const theirs = unlisted.filter((name) => !holds(join(cwd, name), documents[name]));
  if (theirs.length > 0) {
    throw badInput(
      `First-run set-up did not run, since ${cwd} already has ${theirs.join(", ")}. ` +
        'Move that away, or keep it and set "bootstrapped" to true.',
    );
  }
  if (present.length === names.length && store.facts.get("onboarding") !== undefined) return names;
  recordMade(
    root,
    unlisted.map((name) => join(cwd, name)),
  );
  makeWorkspace(root, cwd);
  writeMissing(root, cwd, documents);
  store.facts.set("onboarding", true);
  store.events.add({ type: "manifest", detail: `first-run set-up wrote ${names.join(", ")}` });
  return names;
}

export async function markBootstrapped({ configuration, store }: Supervisor): Promise<void> {
  await store.db.durable();
  await configuration.edit((document) => setSetting(document, "bootstrapped", "true"));
}

/** Called whenever the manifest has been read again, before any lane is started for it. */
export function bootstrapIfDue(supervisor: Supervisor): void {
  const { configuration, store } = supervisor;
  if (configuration.manifest.bootstrapped || configuration.error) return;
  try {
    writeLivingDocuments(supervisor);
  } catch (error) {
    configuration.manifest.notices.push(messageOf(error));
    return;
  }
  markBootstrapped(supervisor).catch((error) =>
    store.events.add({ type: "manifest", detail: `bootstrapped was not set to true: ${messageOf(error)}` }),
  );
}
