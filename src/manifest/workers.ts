import { committerOf } from "../worktree/names.ts";
import type { Agent } from "./agent.ts";
import { checkCommand } from "./command-lanes.ts";
import { keysForPi, withoutUnset } from "./endpoints.ts";
import type { Levels } from "./levels.ts";
import { type Catalogue, chooseEngine, chooseModels } from "./model-choices.ts";
import { modelsOf } from "./models-of.ts";
import { isPiSource } from "./paths.ts";
import { scheduleSettings, workerSettings } from "./settings.ts";
import { fill } from "./shapes.ts";
import type { Budget, Worker } from "./types.ts";
import { Needs } from "./variables.ts";

/** What any section needs to resolve its paths and variables. */
export type Basics = Pick<Surroundings, "variables" | "findings" | "absolute">;

/** All that a worker draws on besides its own settings. */
export interface Surroundings extends Catalogue, Pick<Worker, "web" | "mcpServers"> {
  /** A relative path starts at `from`, or else at the project root. */
  absolute(path: string, from?: string): string;
  memoryPassPercent: number | undefined;
}

function expandEnv(templates: Map<string, string> | undefined, needs: Needs): Map<string, string> {
  const env = new Map<string, string>();
  for (const [name, template] of templates ?? []) {
    const value = needs.expand(template, `env.${name}`);
    if (value !== undefined) env.set(name, value);
  }
  return env;
}

const finite = (limit: number | undefined) => (limit === Infinity ? undefined : limit);

const budgetOf = (levels: Levels): Budget => ({
  tokens: levels.values.maxDailyTokens || Infinity,
  dollars: (levels.sets("maxDailyCost") && levels.values.maxDailyCost) || Infinity,
});

const budgetsOf = ({ fleet, own }: Agent): Worker["budgets"] => ({
  fleet: budgetOf(fleet),
  own: budgetOf(own),
  keyDollars: fleet.sets("maxDailyCost") ? Infinity : fleet.values.maxDailyCost,
});

/** The result holds only what this worker uses, in a fixed order: a lane restarts when its result changes. */
export function resolveWorker(agent: Agent, around: Surroundings): Worker {
  const own = fill(workerSettings, agent.given);
  const { values } = agent.all;
  const needs = new Needs(around.variables);
  if (agent.flagError) needs.refuse(agent.flagError);
  const ownEnv = expandEnv(own.env, needs);
  checkCommand(agent, needs, around.findings);
  const isCommand = values.engine === "command";
  const models = chooseModels(agent, isCommand ? { ...around, modelList: [], modelTiers: {} } : around, ownEnv, needs);
  const piPicks = !isCommand && modelsOf(models).some(({ kind }) => kind !== "endpoints");
  const env = new Map([...(piPicks ? keysForPi(around) : []), ...ownEnv]);
  if (own.worktree) env.set("GIT_COMMITTER_NAME", committerOf(own.id));
  const cwd = around.absolute(values.workspace ?? own.cwd);

  return withoutUnset({
    id: own.id,
    pool: agent.given.pool,
    engine: chooseEngine(agent),
    sdkModel: values.sdkModel,
    command: own.command ?? [],
    acceptFrom: isCommand ? (own.acceptFrom ?? []) : undefined,
    title: own.title ?? own.id,
    emoji: own.emoji,
    description: own.description,
    instructions: own.instructions,
    cwd,
    worktree: own.worktree && { copy: [], ...own.worktree },
    canLand: own.canLand,
    enabled: own.enabled,
    autostart: own.autostart,
    startupPrompt: own.startupPrompt,
    reportMode: isCommand ? "off" : own.reportMode,
    schedules: (own.schedules ?? []).map((schedule) => fill(scheduleSettings, schedule)),
    extensions: (own.extensions ?? []).map((source) => (isPiSource(source) ? source : around.absolute(source))),
    env: Object.fromEntries([...env].sort(([a], [b]) => (a < b ? -1 : 1))),
    shellEnv: agent.shellEnv,
    // Where Pi picks the provider, any such variable may be the model's key.
    ownVariables: [...ownEnv.keys()].filter((name) => !(piPicks && name.endsWith("_API_KEY"))).sort(),
    paths: {
      restrictToWorkspace: values.restrictToWorkspace,
      allowReadOutsideWorkspace: values.allowReadOutsideWorkspace,
      allowPaths: (values.allowPaths ?? []).map((path) => around.absolute(path)),
      blockPaths: (values.blockPaths ?? []).map((path) => around.absolute(path)),
    },
    tools: {
      allowed: values.toolsAllowed ?? [],
      denied: values.toolsDenied ?? [],
      dryRun: values.dryRun,
      permissionMode: values.permissionMode,
    },
    web: around.web,
    mcpServers: around.mcpServers,
    ...models,
    context: withoutUnset({
      memoryPassPercent: around.memoryPassPercent,
      tokenBudget: finite(values.tokenBudget),
      memoryWindow: finite(values.memoryWindow),
      autoConsolidate: values.autoConsolidate,
    }),
    maxSubagentDepth: values.maxSubagentDepth,
    temperature: values.temperature,
    enableSelfCorrection: values.enableSelfCorrection,
    systemPromptFile: values.systemPromptFile && around.absolute(values.systemPromptFile, cwd),
    cacheTtl: (values.semanticCacheEnabled && values.semanticCacheTtl) || undefined,
    maxTokens: values.maxTokens,
    maxToolIterations: values.maxToolIterations || Infinity,
    maxRepeatedCalls: values.maxRepeatedCalls,
    maxMediaSize: values.maxMediaSize,
    maxChainMessages: values.maxChainMessages,
    budgets: budgetsOf(agent),
    fallbackCooldown: values.fallbackCooldown,
    outageTimeout: values.outageTimeout,
    stallTimeout: values.stallTimeout,
    freezeTimeout: values.freezeTimeout,
    sleepAfter: values.sleepAfter || Infinity,
    execTimeout: values.execTimeout,
    approvalTimeout: values.approvalTimeout || Infinity,
    problem: needs.problem(),
  });
}
