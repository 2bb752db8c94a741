import { isDeepStrictEqual } from "node:util";
import type { Findings } from "./findings.ts";
import type { AgentSetting, AgentValues, Level } from "./levels.ts";
import type { Reader } from "./reader.ts";
import type { manifestSettings } from "./settings.ts";
import type { Given } from "./shapes.ts";

/** The `tools` section as a level beside `agents.defaults`. A setting that both give must be the same in both. */
export function toolsLevel(
  { tools = {}, agents }: Given<typeof manifestSettings>,
  reader: Reader,
  findings: Findings,
): Level {
  const { restrictToWorkspace, allowPaths, blockPaths, exec } = tools;
  const values: AgentValues = { restrictToWorkspace, allowPaths, blockPaths, execTimeout: exec?.timeout };
  const keyOf = (name: string) => (name === "execTimeout" ? "tools.exec.timeout" : `tools.${name}`);
  const defaults = agents?.defaults ?? {};
  for (const [name, value] of Object.entries(values)) {
    const other = defaults[name as AgentSetting];
    const place = reader.placeOfSetting(defaults, name);
    // Blocked paths add up, so two lists don't conflict.
    if (!place || name === "blockPaths" || value === undefined || other === undefined) continue;
    if (!isDeepStrictEqual(value, other))
      findings.error(place, `differs from ${keyOf(name)}, the same setting; keep one`);
  }
  return { values, sourceOf: keyOf };
}
