// The first half of parsing: from the text to what each agent was given, with every error found.
import { type Agent, agentOf, type Inheritance, MAIN } from "./agent.ts";
import { checkBridges } from "./bridges.ts";
import { checkWorkers } from "./check-workers.ts";
import { checkCluster } from "./cluster.ts";
import { environmentLevel } from "./environment.ts";
import { Findings } from "./findings.ts";
import { levelOf } from "./levels.ts";
import { checkMcpServers, resolveMcpServers } from "./mcp.ts";
import { resolvePath } from "./paths.ts";
import { profileIn } from "./profiles.ts";
import { Reader } from "./reader.ts";
import { lanesOf } from "./replicas.ts";
import { clawaSettings, fleetSettings, manifestSettings, memoryPassSettings } from "./settings.ts";
import { fill, type Given, section } from "./shapes.ts";
import type { Sources } from "./sources.ts";
import { parseSyntax } from "./syntax.ts";
import { toolsLevel } from "./tools-section.ts";
import type { Environment, LaneFlags } from "./types.ts";
import { Variables } from "./variables.ts";
import { resolveWeb } from "./web.ts";
import type { Basics, Surroundings } from "./workers.ts";

/** All that was given, checked but not yet resolved. Throws as `parseManifest` does. */
export function readManifest(root: string, sources: Sources, env: Environment, flags: Record<string, LaneFlags>) {
  const text = sources.manifest.replace(/^\ufeff/, "");
  const findings = new Findings(text);
  const reader = new Reader(text, findings);
  const tree = parseSyntax(text, findings);
  const given = ((tree && reader.read(section(manifestSettings), tree, "")) ?? {}) as Given<typeof manifestSettings>;
  const fleet = fill(fleetSettings, given.clawas);
  const clawa = fill(clawaSettings, given.clawa);
  const memoryPass = fill(memoryPassSettings, clawa.memoryPass);
  const { defaults, profiles = new Map(), modelTiers = {} } = given.agents ?? {};
  checkWorkers(fleet, profiles, reader, findings);
  checkBridges(given, fleet.workers ?? [], reader, findings);
  checkMcpServers(given.tools?.mcp, reader, findings);
  const basicsIn = (env: Environment): Basics => ({
    absolute: (path, from = root) => resolvePath(path, from, env),
    variables: new Variables(env, sources.secrets, findings),
    findings,
  });
  const surroundingsOf = (basics: Basics): Surroundings => ({
    ...basics,
    web: resolveWeb(given.tools ?? {}, basics),
    mcpServers: resolveMcpServers(given.tools?.mcp, basics),
    providers: given.providers,
    modelList: given.modelList ?? [],
    modelTiers,
    memoryPassPercent: memoryPass.enabled ? memoryPass.triggerPercent : undefined,
  });
  const around = surroundingsOf(basicsIn(env));
  checkCluster(given.cluster, fleet.workers ?? [], around, reader);
  const inheritance: Inheritance = {
    profiles,
    // A manifest that could not be read may well have the profile.
    defaultProfile: tree && profileIn(env, profiles, findings),
    fleetLevels: [
      environmentLevel(env, findings),
      levelOf("agents.defaults", defaults),
      toolsLevel(given, reader, findings),
    ],
  };
  findings.throwIfErrors();

  const flagsById = new Map(Object.entries(flags));
  const agent = (own: Agent["given"]) => agentOf(own, flagsById.get(own.id), inheritance);
  const main = agent({ id: MAIN, title: clawa.mainClawName, cwd: root, autostart: false, reportMode: "off" });
  const withProfiles = () => [...profiles.keys()].map((profile) => agent({ ...main.given, profile }));
  const listed = fleet.workers ?? [];
  const pools = listed.filter(({ replicas }) => replicas).map(agent);
  const workers = listed.flatMap(lanesOf).map(agent);
  const aroundOf = ({ shellEnv }: Agent) => (shellEnv ? surroundingsOf(basicsIn({ ...env, ...shellEnv })) : around);
  return { given, fleet, clawa, around, aroundOf, main, withProfiles, pools, workers };
}
