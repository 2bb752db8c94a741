// The second half of parsing: from what was given to the `Manifest` that the rest of the program sees.
import type { Agent } from "./agent.ts";
import { resolveBridges } from "./bridges.ts";
import { resolveCluster } from "./cluster.ts";
import { Findings } from "./findings.ts";
import { mcpVariables } from "./mcp.ts";
import { readManifest } from "./read.ts";
import { referencesIn, secretsIn } from "./references.ts";
import { LEAST_HEARTBEAT_MINUTES } from "./scalars.ts";
import { heartbeatSettings, type manifestSettings } from "./settings.ts";
import { fill, type Given } from "./shapes.ts";
import type { Sources } from "./sources.ts";
import type { Environment, LaneFlags, Manifest } from "./types.ts";
import { webKeyVariables } from "./web.ts";
import { type Basics, resolveWorker } from "./workers.ts";
import { canLandNotices } from "./worktree-settings.ts";

/**
 * Touches no file. Throws a `badInput` Failure that lists every error, one a line.
 * `flags` are by worker id, with `main` for chat. A wrong one is not thrown: it stops only its own worker.
 */
export function parseManifest(
  root: string,
  sources: Sources,
  env: Environment,
  flags: Record<string, LaneFlags> = {},
): Manifest {
  const { given, fleet, clawa, around, aroundOf, main, pools, workers } = readManifest(root, sources, env, flags);
  const remote = knowledgeRemote(given.knowledge?.remote, around);
  const bridges = resolveBridges(given, fleet.workers ?? [], around.variables);
  const cluster = resolveCluster(given.cluster, env, around);
  const placed = (agent: Agent, surroundings = aroundOf(agent), host = agent.given.host) => {
    const worker = resolveWorker(agent, surroundings);
    return cluster?.place(worker, host) ?? worker;
  };
  const [lanes, pooled] = [workers.map((worker) => placed(worker)), pools.map((pool) => placed(pool))];
  const far = [...lanes, ...pooled].filter(({ host }) => host);
  // Or each machine would hear the channel, and answer it.
  if (bridges?.discord) {
    bridges.discord.channels = bridges.discord.channels.filter(({ worker }) => !far.some(({ id }) => id === worker));
  }
  for (const notice of canLandNotices(workers.map(({ given }) => given))) around.findings.generalNotice(notice);
  const heartbeat = fill(heartbeatSettings, given.heartbeat);
  return {
    names: {
      human: clawa.humanName,
      main: clawa.mainClawName,
      fleet: clawa.clawasName,
      sessionPrefix: clawa.workerSessionPrefix,
    },
    placement: {
      stateFolder: clawa.controlPlaneDir,
      socketFolder: clawa.controlSocketDir,
      tmuxSession: fleet.tmuxSession,
    },
    workers: lanes.filter(({ host }) => !host),
    pools: pooled.filter(({ host }) => !host),
    far,
    ...(cluster && { cluster: cluster.settings }),
    ...(fleet.maxAwake && { maxAwake: fleet.maxAwake }),
    // Many fleets never use `chat`, so what concerns it alone is no notice for them.
    main: placed(main, { ...aroundOf(main), findings: new Findings("") }, cluster?.settings.host),
    flagErrors: Object.fromEntries(
      [...workers, main].flatMap(({ given, flagError }) => (flagError ? [[given.id, flagError]] : [])),
    ),
    bootstrapped: given.bootstrapped ?? true,
    baseDir: around.absolute(fleet.baseDir),
    ...(remote && { knowledgeRemote: remote }),
    ...(heartbeat.enabled && { heartbeatMinutes: Math.max(heartbeat.interval, LEAST_HEARTBEAT_MINUTES) }),
    ...(bridges && { bridges }),
    keyVariables: [...(bridges?.variables ?? []), ...(cluster?.variables ?? []), ...keyVariablesIn(given, workers)],
    notices: [...around.findings.notices(), ...(bridges?.problems ?? [])],
  };
}

function keyVariablesIn(given: Given<typeof manifestSettings>, agents: Agent[]): string[] {
  const { providers, modelList = [], tools = {}, knowledge } = given;
  const others = [...mcpVariables(tools.mcp), ...secretsIn(knowledge?.remote ?? "")];
  return [
    ...[...(providers?.values() ?? []), ...modelList].flatMap(({ apiKey = "" }) => referencesIn(apiKey)),
    ...webKeyVariables(tools),
    // One that a worker's `env` names is meant for its commands as well.
    ...others.filter((name) => !agents.some((agent) => agent.given.env?.has(name))),
  ];
}

/** A URL, `host:path`, or a path from the project root. One whose variable is unset turns syncing off, with a notice. */
function knowledgeRemote(template: string | undefined, { variables, findings, absolute }: Basics) {
  const result = template === undefined ? undefined : variables.expand(template);
  if (!result) return undefined;
  if ("value" in result) return /^[^/]+:/.test(result.value) ? result.value : absolute(result.value);
  findings.generalNotice(`knowledge.remote needs ${result.unset.join(" and ")} to be set, so memories are not synced`);
  return undefined;
}
