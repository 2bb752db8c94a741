import { existsSync } from "node:fs";
import { join } from "node:path";
import { readAddress } from "../protocol/address.ts";
import { lastStateFolder } from "../system/state-files.ts";

/** Where the project's state is, or will be at the next `up`. A broken manifest is an error only if nothing else tells. */
export async function findStateFolder(root: string): Promise<string> {
  const inProject = (name: string) => join(root, ".pi", name);
  const address = readAddress(root);
  if (address) return inProject(address.stateFolder);
  const { loadManifest } = await import("../manifest/index.ts");
  const last = lastStateFolder(root);
  try {
    const named = inProject(loadManifest(root, process.env).placement.stateFolder);
    // `up` moves the last folder to a new name, unless that is taken.
    return last && !existsSync(named) && existsSync(inProject(last)) ? inProject(last) : named;
  } catch (error) {
    if (last) return inProject(last);
    throw error;
  }
}
