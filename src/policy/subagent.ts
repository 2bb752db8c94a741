import type { PathSettings, ToolRules, Worker } from "../manifest/types.ts";
import { isWithin } from "./paths.ts";
import { LAND_TOOL, SUBAGENT_TOOL } from "./tools.ts";

/** A reply to either would find the subagent gone. */
const NOT_FOR_SUBAGENTS = ["message_clawa", "schedule"];

const LIMITS = [
  "maxToolIterations",
  "maxRepeatedCalls",
  "execTimeout",
  "maxChainMessages",
  "maxSubagentDepth",
  "approvalTimeout",
  "outageTimeout",
] as const;

/** From the one that lets the least happen unasked. */
const MODES: ToolRules["permissionMode"][] = ["default", "bypassPermissions", "acceptEdits"];

/** A restricted parent passes on only whole entries of its own: below them, it could swap a folder for a symlink. */
function narrowerAllowPaths(parent: PathSettings, profile: PathSettings): string[] {
  if (!profile.restrictToWorkspace) return parent.allowPaths;
  if (!parent.restrictToWorkspace) return profile.allowPaths;
  return parent.allowPaths.filter((path) => profile.allowPaths.some((top) => isWithin(path, top)));
}

function narrowerPaths(parent: PathSettings, profile: PathSettings): PathSettings {
  const restricting = [parent, profile].filter(({ restrictToWorkspace }) => restrictToWorkspace);
  return {
    restrictToWorkspace: restricting.length > 0,
    allowReadOutsideWorkspace: restricting.every(({ allowReadOutsideWorkspace }) => allowReadOutsideWorkspace),
    allowPaths: narrowerAllowPaths(parent, profile),
    inherited: [...parent.allowPaths, ...(parent.inherited ?? [])],
    blockPaths: [...new Set([...parent.blockPaths, ...profile.blockPaths])],
  };
}

const narrowerTools = (parent: ToolRules, profile: ToolRules): ToolRules => ({
  allowed: profile.allowed,
  inherited: [parent.allowed, ...(parent.inherited ?? [])],
  denied: [...new Set([...parent.denied, ...profile.denied, ...NOT_FOR_SUBAGENTS])],
  dryRun: parent.dryRun || profile.dryRun,
  permissionMode: MODES.find((mode) => mode === parent.permissionMode || mode === profile.permissionMode) ?? "default",
});

export const maySpawn = ({ lineage, maxSubagentDepth }: Worker): boolean => (lineage?.depth ?? 0) < maxSubagentDepth;

/** A subagent's settings: its profile's, or else its parent's, in the parent's folder and with no right that it lacks. */
export function subagentOf(parent: Worker, id: string, profile: Worker = parent): Worker {
  const least = Object.fromEntries(LIMITS.map((limit) => [limit, Math.min(parent[limit], profile[limit])]));
  const { cwd, extensions, budgets, ownVariables, lineage } = parent;
  return {
    ...profile,
    ...least,
    id,
    pool: undefined,
    title: id,
    emoji: "↳",
    cwd,
    worktree: undefined,
    canLand: undefined,
    extensions,
    budgets,
    ownVariables,
    env: { ...profile.env, ...parent.env },
    paths: narrowerPaths(parent.paths, profile.paths),
    tools: narrowerTools(parent.tools, profile.tools),
    lineage: { parent: parent.id, root: lineage?.root ?? parent.id, depth: (lineage?.depth ?? 0) + 1 },
    enabled: true,
    autostart: false,
    reportMode: "off",
    startupPrompt: undefined,
  };
}

/** A tool that could only be refused is not offered. */
export const withheldTools = (worker: Worker): string[] => [
  ...(maySpawn(worker) ? [] : [SUBAGENT_TOOL]),
  ...(worker.canLand?.length ? [] : [LAND_TOOL]),
];
