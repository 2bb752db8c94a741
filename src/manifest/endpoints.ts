import { type Findings, quoted } from "./findings.ts";
import type { Target } from "./models.ts";
import { keyVariable } from "./providers.ts";
import { isHttpUrl } from "./scalars.ts";
import type { manifestSettings } from "./settings.ts";
import type { Given } from "./shapes.ts";
import type { Endpoint } from "./types.ts";
import type { Needs, Variables } from "./variables.ts";

/** Where keys and addresses come from. */
export interface Access {
  providers: Given<typeof manifestSettings>["providers"];
  variables: Variables;
  findings: Findings;
}

export function resolveEndpoint(target: Target, access: Access, ownEnv: Map<string, string>, needs: Needs): Endpoint {
  const { provider, id, entry } = target;
  const shared = access.providers?.get(provider);
  const expand = (key: "apiKey" | "apiBase") => {
    const template = entry?.[key] ?? shared?.[key];
    const what = entry?.[key] ? `The ${key} of model ${quoted(entry.modelName)}` : `providers.${provider}.${key}`;
    const value = template && needs.expand(template, what);
    if (key === "apiBase" && value && !isHttpUrl(value)) {
      needs.refuse(`${what} must be an http:// or https:// URL once its variables are filled in.`);
    }
    return value;
  };
  const findKey = () => {
    if (entry?.apiKey ?? shared?.apiKey) return expand("apiKey");
    return ownEnv.get(keyVariable(provider)) ?? access.variables.get(keyVariable(provider));
  };
  const cost = entry?.cost;
  return withoutUnset({
    provider,
    id,
    ...(provider !== "demo" && { apiKey: findKey(), apiBase: expand("apiBase") }),
    contextWindow: entry?.contextWindow,
    images: entry?.images,
    cost: cost && {
      input: cost.input,
      output: cost.output,
      cacheRead: cost.cacheRead ?? cost.input,
      cacheWrite: cost.cacheWrite ?? cost.input,
    },
  });
}

/** Every key that we have, as variables, for a lane in which Pi picks the provider. It may need none of them. */
export function keysForPi({ providers, variables, findings }: Access): Map<string, string> {
  const keys = new Map(variables.keysOnlyInFile());
  for (const [provider, { apiKey, apiBase }] of providers ?? []) {
    const skip = (why: string) =>
      findings.generalNotice(`providers.${provider} is not used by workers whose model Pi picks: ${why}`);
    if (apiBase) {
      // Pi would send the key, which is meant for this address, to the provider's usual one.
      skip(`its apiBase needs a model written as ${provider}/<model>`);
    } else if (apiKey) {
      const result = variables.expand(apiKey);
      if ("value" in result) keys.set(keyVariable(provider), result.value);
      else skip(`its apiKey needs ${result.unset.join(" and ")} to be set`);
    }
  }
  return keys;
}

/** So that a resolved value equals its own copy through JSON. */
export const withoutUnset = <T extends object>(record: T): T =>
  Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined)) as T;
