import { posix } from "node:path";
import { badInput } from "../../system/failure.ts";
import { withoutUnset } from "../endpoints.ts";
import { unknownName, wrongValue } from "../findings.ts";
import { readFlags } from "../flags.ts";
import { workerId } from "../scalars.ts";
import { fleetSettings } from "../settings.ts";
import type { Flags } from "../types.ts";
import type { Document, Entry } from "./document.ts";
import { locate, put } from "./set.ts";

interface NewWorker {
  id: string;
  cwd?: string;
  title?: string;
  description?: string;
  flags?: Flags;
}

/** A setting under `clawas`: where it is or would be, and what the file has there. */
function fleetSetting(document: Document, name: keyof typeof fleetSettings) {
  const location = locate(document, ["clawas", name]);
  const { address, step, missing } = location;
  const entries: Entry[] = missing.length > 0 ? [] : document.entries(address);
  const index = step.found.find((index) => entries[index]?.value) ?? -1;
  return { location, address: [...address, index], value: entries[index]?.value };
}

/** Returns its `cwd` as written. The manifest's reader checks the rest. */
export function addWorker(document: Document, { id, cwd, title, description, flags }: NewWorker): string {
  if (!workerId.schema.safeParse(id).success) throw badInput(`The id ${wrongValue(workerId, id)}.`);
  const { json, errors } = readFlags(flags?.values ?? []);
  if (errors.length > 0) throw badInput(errors.join("\n"));
  const { workspace, ...settings } = json;
  if (cwd && workspace) throw badInput("On a worker, workspace is cwd. Give --cwd alone.");
  const baseDir = fleetSetting(document, "baseDir").value ?? fleetSettings.baseDir.default;
  const folder = cwd || String(workspace ?? posix.join(String(baseDir), id));
  const worker = withoutUnset({ id, title, cwd: folder, description, profile: flags?.profile, ...settings });

  const { location, address, value } = fleetSetting(document, "workers");
  if (Array.isArray(value)) document.append(address, { key: undefined, value: worker });
  else if (value) throw badInput("claw.jsonc: clawas.workers must be a list in [ ].");
  else put(document, location, [worker]);
  return folder;
}

export function removeWorker(document: Document, id: string): void {
  const { address, value } = fleetSetting(document, "workers");
  const ids: string[] = Array.isArray(value) ? value.map((worker) => String(worker?.id)) : [];
  if (!ids.includes(id)) throw badInput(`claw.jsonc: ${unknownName("worker", id, ids)}`);
  document.remove(address, ids.indexOf(id));
}
