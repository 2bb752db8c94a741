import { type Environment, loadManifest, parseManifest, readSources, selectorsIn } from "../../manifest/index.ts";
import { localAgents } from "../../manifest/roster.ts";
import { pathBeyond } from "../../sandbox/fleet-path.ts";
import { Code, messageOf } from "../../system/failure.ts";
import { findNode } from "../../system/node.ts";
import { findProjectRoot, manifestPath } from "../../system/project.ts";
import { plural } from "../../system/text.ts";
import { checkTmuxVersion } from "../../tmux/version.ts";
import { repositoryOf } from "../../worktree/repository.ts";
import type { Run } from "../command.ts";
import { type Check, type Finding, fault, ok, warning } from "../doctor/check.ts";
import { checkCluster } from "../doctor/cluster.ts";
import { checkFleet, inputsInForce } from "../doctor/fleet.ts";
import { PiProbe } from "../doctor/pi.ts";
import { checkSandbox } from "../doctor/sandbox.ts";
import { unknownSelectors } from "../doctor/selectors.ts";
import { checkWeb } from "../doctor/web.ts";
import { checkWorker } from "../doctor/worker.ts";
import { printJson, printTable, say } from "../output.ts";

const COLOURS = { ok: "green", warning: "yellow", fault: "red" } as const;

/** The checks, and the programs that they start, read this process's environment. */
function useEnvironment(env: Environment): void {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
}

/** Goes on past each fault, and leaves out only the checks that depend on what is broken. */
async function examine(folder: string): Promise<Check[]> {
  const checks: Check[] = [];
  const add = (name: string, ...findings: Finding[]) => checks.push(...findings.map((found) => ({ name, ...found })));
  function attempt<Value>(name: string, get: () => Value): Value | undefined {
    try {
      return get();
    } catch (error) {
      add(name, fault(messageOf(error)));
      return undefined;
    }
  }

  const node = attempt("node", findNode);
  if (node) add("node", ok(`commands run on Node ${process.versions.node}, and lanes on ${node}`));
  const root = attempt("manifest", () => findProjectRoot(folder));
  const { inputs, findings } = root ? await inputsInForce(root) : { findings: [] };
  add("fleet", ...findings);
  if (inputs) useEnvironment(inputs.env);
  const saved = root && attempt("manifest", () => loadManifest(root, process.env));
  const manifest =
    root && inputs ? attempt("manifest", () => parseManifest(root, inputs.sources, inputs.env, inputs.flags)) : saved;
  // The programs that are tried from here on must not be an agent's work.
  if (manifest) process.env.PATH = pathBeyond(localAgents(manifest), process.env);
  add("tmux", await checkTmuxVersion(process.env.PATH).then(ok, (error) => fault(messageOf(error))));
  add("sandbox", ...(await checkSandbox()));
  if (!root) return checks;

  if (manifest) {
    const selectors = node ? selectorsIn(root, inputs?.sources ?? readSources(root), process.env, inputs?.flags) : [];
    const faults = (await unknownSelectors(selectors).catch((error) => [messageOf(error)])).map(fault);
    add("manifest", ...(faults.length > 0 || !saved ? faults : [ok(`${manifestPath(root)} is valid`)]));
    add("manifest", ...manifest.notices.map(warning));
    add("cluster", ...checkCluster(manifest));
    add("web", ...checkWeb(manifest));
    const inWorktrees = manifest.workers.some(({ enabled, worktree }) => enabled && worktree);
    const repository = inWorktrees && attempt("git", () => repositoryOf(root));
    if (repository) add("git", ok(`worktrees are made from ${repository.top}`));
    const pi = node ? new PiProbe(node) : undefined;
    for (const worker of manifest.workers) {
      if (worker.enabled) add(`worker ${worker.id}`, ...(await checkWorker(worker, localAgents(manifest), pi)));
    }
  }
  const isNew = ({ detail }: Finding) => checks.every((check) => check.detail !== detail);
  add("fleet", ...(await checkFleet(root)).filter(isNew));
  return checks;
}

export const run: Run = async ({ folder, options }) => {
  const shell = { ...process.env };
  // The output's colours are this terminal's business.
  const checks = await examine(folder).finally(() => useEnvironment(shell));
  const faults = checks.filter(({ status }) => status === "fault").length;
  if (options.json) {
    printJson({ ok: faults === 0, checks });
  } else {
    printTable(checks.map(({ name, status, detail }) => [[status, COLOURS[status]], name, detail]));
    say(faults === 0 ? "No faults. No model was asked, so a key may still be wrong." : `${plural(faults, "fault")}.`);
  }
  return faults === 0 ? undefined : Code.failed;
};
