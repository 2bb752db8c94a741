import { agentSettingsIn } from "./environment.ts";
import { Findings } from "./findings.ts";
import { resolvePath } from "./paths.ts";
import { Reader } from "./reader.ts";
import { clawaSettings, fleetSettings, manifestSettings } from "./settings.ts";
import { fill, type Given, section } from "./shapes.ts";
import type { Sources } from "./sources.ts";
import { parseSyntax } from "./syntax.ts";
import type { Environment, Manifest } from "./types.ts";
import { Variables } from "./variables.ts";
import { checkWorkers, resolveWorker, type Surroundings } from "./workers.ts";

/** Touches no file. Throws a `badInput` Failure that lists every error, one a line. */
export function parseManifest(root: string, sources: Sources, env: Environment): Manifest {
  const text = sources.manifest.replace(/^\ufeff/, "");
  const findings = new Findings(text);
  const reader = new Reader(text, findings);
  const tree = parseSyntax(text, findings);
  const given = ((tree && reader.read(section(manifestSettings), tree, "")) ?? {}) as Given<typeof manifestSettings>;
  const fleet = fill(fleetSettings, given.clawas);
  checkWorkers(fleet, reader, findings);
  const around: Surroundings = {
    absolute: (path) => resolvePath(path, root, env),
    providers: given.providers,
    modelList: given.modelList ?? [],
    variables: new Variables(env, sources.secrets, findings),
    inherited: [agentSettingsIn(env, findings), given.agents?.defaults],
    findings,
  };
  findings.throwIfErrors();

  const clawa = fill(clawaSettings, given.clawa);
  const workers = (fleet.workers ?? []).map((worker) => resolveWorker(worker, around));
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
    workers,
    notices: findings.notices(),
  };
}
