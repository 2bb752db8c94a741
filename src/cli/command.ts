import type { Code } from "../system/failure.ts";

/** What the command line held. Options have commander's names: `--dry-run` is `dryRun`. */
export interface Invocation<Options> {
  /** Where to look for the project: `-C`, or the current folder. */
  folder: string;
  args: string[];
  options: Options;
}

/** A command's behaviour. It resolves to its exit code (nothing means 0), or rejects with a `Failure`. */
export type Run<Options = { json?: boolean }> = (invocation: Invocation<Options>) => Promise<Code | undefined>;

/** One row of the command table, from which parsing, help and shell completion are all made. */
export interface CommandSpec {
  /** Two words make a subcommand. */
  name: string;
  summary: string;
  /** In commander's notation. An argument whose name starts with `worker` completes to worker ids. */
  args?: string;
  /** Flags and their meanings. One whose meaning ends in "may be repeated" gives a list. */
  options?: Record<string, string>;
  example: string;
  /** Loaded on use, so that each command pays only for its own code. */
  load: () => Promise<{ run: Run<never> }>;
}
