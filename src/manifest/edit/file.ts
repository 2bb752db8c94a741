import { realpathSync, statSync } from "node:fs";
import { badInput, Failure, isFailure } from "../../system/failure.ts";
import { manifestPath } from "../../system/project.ts";
import { replaceFile } from "../../system/replace-file.ts";
import { writeFailure } from "../../system/write-failure.ts";
import { type Selector, selectorsIn } from "../selectors.ts";
import { readSources, type Sources } from "../sources.ts";
import type { Environment } from "../types.ts";
import { Document } from "./document.ts";
import { withLock } from "./lock.ts";

/** Gives an error line for each selector that names no model. */
type SelectorCheck = (selectors: Selector[]) => Promise<string[]>;

/** Replaces a file of the user's whole, and keeps its mode and owner. */
export function save(path: string, text: string): void {
  const { mode, uid, gid } = statSync(path);
  replaceFile(path, text, { mode, owner: process.getuid?.() === 0 ? { uid, gid } : undefined, flush: true });
}

/** Selectors that were there before are not this edit's fault, and are not asked about. */
async function errorsIn(root: string, before: Sources, after: Sources, env: Environment, check: SelectorCheck) {
  const read = (sources: Sources) => {
    try {
      return { selectors: selectorsIn(root, sources, env), errors: [] };
    } catch (error) {
      if (!isFailure(error)) throw error;
      return { selectors: [], errors: [error.message] };
    }
  };
  const { selectors, errors } = read(after);
  const earlier = new Set(read(before).selectors.map(({ selector }) => selector));
  return [...errors, ...(await check(selectors.filter(({ selector }) => !earlier.has(selector))))];
}

/** Applies `edit` and saves the manifest whole, or throws and leaves it as it was. Edits at once take turns. */
export async function editManifest<Result>(
  root: string,
  env: Environment,
  check: SelectorCheck,
  edit: (document: Document) => Result,
): Promise<{ result: Result; changed: boolean }> {
  try {
    // The file that a symlink leads to is replaced, so that the link stays.
    const path = realpathSync(manifestPath(root));
    return await withLock(`${path}.lock`, async () => {
      const before = readSources(root);
      const document = new Document(before.manifest);
      const result = edit(document);
      const errors = await errorsIn(root, before, { ...before, manifest: document.text }, env, check);
      if (errors.length > 0) throw badInput(`Nothing was written, as the result would be wrong:\n${errors.join("\n")}`);
      // An editor takes no lock.
      if (readSources(root).manifest !== before.manifest) throw new Failure(`${path} changed meanwhile. Try again.`);
      const changed = document.text !== before.manifest;
      if (changed) save(path, document.text);
      return { result, changed };
    });
  } catch (error) {
    throw writeFailure(manifestPath(root), error);
  }
}
