// The typed client's declarations reach this file, so it imports none of the code that reads a manifest.
import type { BridgeSettings, ClusterSettings } from "./bridge-types.ts";
import type { McpServer, WebSettings } from "./web-types.ts";

/** The manifest as the rest of the program sees it: validated, with aliases, defaults, paths and secrets resolved. */
export interface Manifest {
  names: { human: string; main: string; fleet: string; sessionPrefix: string };
  /** Single folder or session names. A running fleet keeps the ones that it started with. */
  placement: { stateFolder: string; socketFolder: string; tmuxSession: string };
  /** One for each lane. */
  workers: Worker[];
  /** The workers that have replicas. Each takes mail and has schedules, but is no lane itself. */
  pools: Worker[];
  /** The lanes and pools that other machines run. They are in neither list above. */
  far: Worker[];
  cluster?: ClusterSettings;
  /** Unset if it follows from the machine. */
  maxAwake?: number;
  /** The agent that `chat` runs, under the id `main`. Its `cwd` is the `workspace` setting. */
  main: Worker;
  /** What is wrong with the flags that were given, by worker. Each is that worker's `problem` too. */
  flagErrors: Record<string, string>;
  /** False asks for first-run set-up. */
  bootstrapped: boolean;
  /** Absolute. The parent of the homes that we create. */
  baseDir: string;
  /** The git remote that memories are synced with. May hold a secret. */
  knowledgeRemote?: string;
  /** Unset if heartbeats are off. */
  heartbeatMinutes?: number;
  /** Discord and `notify`. May hold secrets. */
  bridges?: BridgeSettings;
  /** The variables that the keys of models, web services, MCP servers, bridges and remotes are taken from. */
  keyVariables: string[];
  /** What is accepted but has no effect, for the user to see. */
  notices: string[];
}

/** Agent settings from the command line, as typed. */
export interface Flags {
  profile?: string;
  /** `flag` is how it was given, such as `--max-iterations` or `--set`, for errors and `config show`. */
  values: { flag: string; key: string; text: string }[];
}

/** All that one command gave to one agent. */
export interface LaneFlags extends Flags {
  /** Laid over the fleet's environment, for this agent alone. May hold secrets. */
  env?: Environment;
}

export type Environment = Record<string, string | undefined>;
export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh"] as const;
export type ThinkingLevel = (typeof THINKING_LEVELS)[number];
export type EngineName = "pi" | "claude_sdk" | "codex" | "command";
export type ReportMode = "auto" | "explicit" | "off";

export interface Worker {
  id: string;
  /** The id of the worker whose replica it is. */
  pool?: string;
  /** Set only if another machine runs it. */
  host?: string;
  engine: EngineName;
  sdkModel: string;
  command: string[];
  /** Set if it takes text from no agent but these. */
  acceptFrom?: string[];
  title: string;
  emoji?: string;
  description?: string;
  instructions?: string;
  /** Absolute. */
  cwd: string;
  /** Set if `cwd` is a git worktree of its own. */
  worktree?: WorktreeSettings;
  /** The ids of the workers and pools whose work it may land. */
  canLand?: string[];
  enabled: boolean;
  autostart: boolean;
  startupPrompt?: string;
  reportMode: ReportMode;
  schedules: ScheduleSettings[];
  /** Absolute paths, or Pi's own sources such as `builtin:mcp` and `npm:name`. */
  extensions: string[];
  /** Added to the lane's environment. May hold secrets. */
  env: Record<string, string>;
  /** The variables of the command that started it, laid over the fleet's environment. May hold secrets. */
  shellEnv?: Environment;
  /** The names in `env` that are meant for its commands too. */
  ownVariables: string[];
  paths: PathSettings;
  tools: ToolRules;
  /** The same for every agent, like `mcpServers`. Both may hold secrets. */
  web: WebSettings;
  mcpServers: McpServer[];
  model: ModelChoice;
  modelFallbacks: NamedModel[];
  /** `imageModel` and then its fallbacks. */
  imageModels: NamedModel[];
  /** Only if tiers are on and no flag, worker or profile names the model. A tier that is unset uses `model`. */
  tiers?: Partial<Record<Tier, NamedModel>>;
  /** Writes the summaries when the conversation is compacted. */
  consolidationModel?: NamedModel;
  context: ContextSettings;
  maxSubagentDepth: number;
  /** Only for a subagent: the agent that spawned it, the one whose budget it spends, and how deep it is. */
  lineage?: { parent: string; root: string; depth: number };
  thinking?: ThinkingLevel;
  temperature?: number;
  enableSelfCorrection: boolean;
  /** Absolute. */
  systemPromptFile?: string;
  /** Seconds for which a response is reused. Unset while the cache is off. */
  cacheTtl?: number;
  /** Here and below, no limit is `Infinity`. */
  maxTokens: number;
  maxToolIterations: number;
  maxRepeatedCalls: number;
  maxMediaSize: number;
  maxChainMessages: number;
  /**
   * All apply: `fleet` to what all agents spend together, `own` to this one's share, and `keyDollars` to what the
   * fleet pays by key. That is the default maxDailyCost, which needs no model to have a price.
   */
  budgets: { fleet: Budget; own: Budget; keyDollars: number };
  /** In seconds, like those below. */
  fallbackCooldown: number;
  outageTimeout: number;
  stallTimeout: number;
  freezeTimeout: number;
  sleepAfter: number;
  execTimeout: number;
  approvalTimeout: number;
  /** Why this worker alone can't start, such as an unset `${NAME}`. */
  problem?: string;
}

/** As written, and checked: it has exactly one of `cron`, `every` and `at`. */
export interface ScheduleSettings {
  cron?: string;
  every?: string;
  at?: string;
  timezone?: string;
  prompt: string;
  fresh: boolean;
}

export interface WorktreeSettings {
  base?: string;
  into?: string;
  /** From the project root. */
  copy: string[];
  setup?: string;
  check?: string;
}

export interface ContextSettings {
  /** Unset if there is no memory pass. */
  memoryPassPercent?: number;
  tokenBudget?: number;
  memoryWindow?: number;
  autoConsolidate: boolean;
}

export interface PathSettings {
  restrictToWorkspace: boolean;
  allowReadOutsideWorkspace: boolean;
  /** Absolute, like `blockPaths`. */
  allowPaths: string[];
  blockPaths: string[];
  /** For a subagent, the `allowPaths` of those above it: a symlink there may be theirs, and not the person's. */
  inherited?: string[];
}

export interface ToolRules {
  /** Names with wildcards. None means all. */
  allowed: string[];
  denied: string[];
  /** For a subagent: the `allowed` of each agent above it, which all hold too. */
  inherited?: string[][];
  dryRun: boolean;
  permissionMode: "default" | "acceptEdits" | "bypassPermissions";
}

/** For one local calendar day. */
export interface Budget {
  tokens: number;
  dollars: number;
}

export type Tier = "low" | "medium" | "high";

export type ModelChoice = { kind: "default" } | NamedModel;

/** `origin` names the key and its source, such as `modelFallbacks (profile coder)`, for errors that only a lane finds. */
export type NamedModel =
  /** `nearAliases` are what it may be a slip for, in which case Pi must not guess. */
  | { kind: "selector"; selector: string; origin: string; nearAliases?: string[] }
  /** Several endpoints take turns and stand in for each other. There is at least one. */
  | { kind: "endpoints"; endpoints: Endpoint[]; origin: string };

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
