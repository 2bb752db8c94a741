/** The manifest as the rest of the program sees it: validated, with aliases, defaults, paths and secrets resolved. */
export interface Manifest {
  names: { human: string; main: string; fleet: string; sessionPrefix: string };
  /** Single folder or session names. A running fleet keeps the ones that it started with. */
  placement: { stateFolder: string; socketFolder: string; tmuxSession: string };
  workers: Worker[];
  /** What is accepted but has no effect, for the user to see. */
  notices: string[];
}

export type Environment = Record<string, string | undefined>;
export type ThinkingLevel = "off" | "minimal" | "low" | "medium" | "high" | "xhigh";
export type ReportMode = "auto" | "explicit" | "off";

export interface Worker {
  id: string;
  title: string;
  emoji?: string;
  description?: string;
  instructions?: string;
  /** Absolute. */
  cwd: string;
  enabled: boolean;
  autostart: boolean;
  startupPrompt?: string;
  reportMode: ReportMode;
  /** Absolute paths, or Pi's own sources such as `builtin:mcp` and `npm:name`. */
  extensions: string[];
  /** Added to the lane's environment. May hold secrets. */
  env: Record<string, string>;
  model: ModelChoice;
  thinking?: ThinkingLevel;
  maxChainMessages: number;
  /** In seconds, like the two below. A lifted limit is `Infinity`. */
  outageTimeout: number;
  stallTimeout: number;
  freezeTimeout: number;
  /** Why this worker alone can't start, such as an unset `${NAME}`. */
  problem?: string;
}

export type ModelChoice =
  | { kind: "default" }
  | { kind: "selector"; selector: string }
  /** Several endpoints take turns and stand in for each other. There is at least one. */
  | { kind: "endpoints"; endpoints: Endpoint[] };

export interface Endpoint {
  /** Pi's name for the provider. */
  provider: string;
  id: string;
  /** From the manifest, else the environment or claw.env. When unset, the user's Pi login is used. */
  apiKey?: string;
  apiBase?: string;
  contextWindow?: number;
  images?: boolean;
  /** Dollars per million tokens. */
  cost?: { input: number; output: number; cacheRead: number; cacheWrite: number };
}
