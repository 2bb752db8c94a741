import type { Json } from "./wires.ts";

/** Workers, and any other top-level sections of the manifest. */
export interface ManifestSpec {
  /** An id, or a worker's settings. `cwd` defaults to the id. */
  workers?: (string | ({ id: string } & Record<string, unknown>))[];
  [section: string]: unknown;
}

/** A manifest whose default model, `local/m`, is served at `apiBase`. Setting a key to `undefined` removes it. */
export function manifestFrom({ workers = [], ...sections }: ManifestSpec, apiBase: string): Json {
  const settings = workers.map((worker) => (typeof worker === "string" ? { id: worker } : worker));
  const base = {
    providers: { local: { apiBase } },
    agents: { defaults: { model: "local/m" } },
    clawas: { workers: settings.map(({ id, ...rest }) => ({ id, cwd: id, ...rest })) },
  };
  return merged(base, sections);
}

const isSection = (value: unknown): boolean => typeof value === "object" && value !== null && !Array.isArray(value);

function merged(base: Json, extra: Json): Json {
  if (!isSection(base) || !isSection(extra)) return extra;
  const entries = Object.entries(extra).map(([key, value]) => [key, merged(base[key], value)]);
  return { ...base, ...Object.fromEntries(entries) };
}
