// What a running fleet goes by, for the commands that describe it.

import { settingVariablesIn } from "../manifest/setting-variables.ts";
import { readSources } from "../manifest/sources.ts";
import { readAddress } from "../protocol/address.ts";
import type { Client } from "../protocol/client.ts";
import type { PersonParams } from "../protocol/methods.ts";
import type { SettingsInForce } from "../protocol/setting-methods.ts";
import { placeOf } from "../supervisor/setup/place.ts";
import { type Inputs, readSavedInputs } from "../supervisor/setup/saved-inputs.ts";
import { Code, Failure, hasCode } from "../system/failure.ts";

/** The supervisor's copy of its inputs, which holds secrets. Rejects if it has none. */
export async function runningInputs(client: Client): Promise<Inputs> {
  const address = readAddress(client.root);
  const saved = address && readSavedInputs(placeOf(address));
  if (!saved?.env) throw new Failure("The fleet's saved environment is gone. `orchestrator up` gives it yours.");
  const sources = { manifest: saved.manifest, secrets: saved.secrets ?? readSources(client.root).secrets };
  if (saved.flags) return { sources, env: saved.env, flags: saved.flags };
  // A supervisor of an earlier version saves no flags.
  const { workers } = await client.call("status", {});
  const flags = Object.fromEntries(workers.flatMap(({ id, flags }) => (flags ? [[id, flags]] : [])));
  return { sources, env: saved.env, flags };
}

/** Nothing if the fleet is not up. With a supervisor that is too old to be asked, `agent` is null. */
export async function settingsInForce(
  client: Client,
  params: PersonParams<"settings">,
): Promise<SettingsInForce | undefined> {
  try {
    return await client.call("settings", params);
  } catch (error) {
    if (hasCode(error, Code.notUp)) return undefined;
    if (!hasCode(error, Code.failed)) throw error;
    const { manifestError } = await client.call("status", {});
    return { manifestError, variables: settingVariablesIn((await runningInputs(client)).env), stale: [], agent: null };
  }
}
