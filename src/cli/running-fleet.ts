// What a running fleet goes by, for the commands that describe it.
import { readAddress } from "../protocol/address.ts";
import type { Client } from "../protocol/client.ts";
import type { PersonParams } from "../protocol/methods.ts";
import type { SettingsInForce } from "../protocol/setting-methods.ts";
import { placeOf } from "../supervisor/setup/place.ts";
import { type Inputs, readSavedInputs } from "../supervisor/setup/saved-inputs.ts";
import { Code, Failure, hasCode, messageOf } from "../system/failure.ts";

/** The supervisor's copy of its inputs, which holds secrets. Throws if it has none. */
export function runningInputs(root: string): Inputs {
  const address = readAddress(root);
  const saved = address && readSavedInputs(placeOf(address));
  if (!saved?.env) throw new Failure("The fleet's saved environment is gone. `orchestrator up` gives it yours.");
  const { manifest, secrets = "", env, flags = {} } = saved;
  return { sources: { manifest, secrets }, env, flags };
}

/** How the running fleet is set, beside this shell. Nothing if the fleet is not up. */
export async function settingsInForce(
  client: Client,
  params: Omit<PersonParams<"settings">, "env"> = {},
): Promise<SettingsInForce | undefined> {
  try {
    return await client.call("settings", { ...params, env: process.env });
  } catch (error) {
    if (hasCode(error, Code.notUp)) return undefined;
    if (!hasCode(error, Code.failed)) throw error;
    throw new Failure(
      `The supervisor did not tell its settings (${messageOf(error)}). ` +
        "If it is an earlier version, `orchestrator restart --supervisor` replaces it.",
    );
  }
}

/** What to tell the user, if this shell's variables are not the fleet's. */
export const shellDifference = ({ differing }: SettingsInForce): string[] =>
  differing.length > 0
    ? [
        `This shell differs from the fleet in ${differing.join(", ")}. \`orchestrator up\` gives the fleet this shell's.`,
      ]
    : [];
