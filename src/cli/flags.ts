import type { Flags } from "../manifest/types.ts";
import { badInput } from "../system/failure.ts";

export interface OverrideOptions {
  profile?: string;
  model?: string;
  temperature?: string;
  maxIterations?: string;
  dryRun?: boolean;
  set?: string[];
}

/** The agent settings on a command line, if it has any. The manifest's reader checks their values. */
export function flagsOf({
  profile,
  model,
  temperature,
  maxIterations,
  dryRun,
  set = [],
}: OverrideOptions): Flags | undefined {
  const named = [
    { flag: "--model", key: "model", text: model },
    { flag: "--temperature", key: "temperature", text: temperature },
    { flag: "--max-iterations", key: "maxToolIterations", text: maxIterations },
    { flag: "--dry-run", key: "dryRun", text: dryRun ? "true" : undefined },
  ].flatMap(({ text, ...rest }) => (text === undefined ? [] : { ...rest, text }));
  const others = set.map((pair) => {
    const [, key, text = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!key) throw badInput("--set takes key=value, such as --set maxTokens=4096.");
    return { flag: "--set", key, text };
  });
  const values = [...named, ...others];
  return profile === undefined && values.length === 0 ? undefined : { profile, values };
}
