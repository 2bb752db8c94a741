import { mkdirSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { loadManifest, type Manifest, save } from "../../../manifest/index.ts";
import { bundlePath } from "../../../system/build.ts";
import { createFile } from "../../../system/create-file.ts";
import { findNode } from "../../../system/node.ts";
import { findProjectRoot } from "../../../system/project.ts";
import { writing } from "../../../system/write-failure.ts";
import type { Run } from "../../command.ts";
import { print, printJson, say } from "../../output.ts";
import { serviceFor } from "../../service/index.ts";
import { isInstalled, type Launch } from "../../service/service.ts";

/** What else a service takes from this shell. None of it is secret, since others may read a unit. */
const CARRIED_OVER = [
  "LANG",
  "NODE_EXTRA_CA_CERTS",
  "ORCHESTRATOR_HOST",
  "PI_CODING_AGENT_DIR",
  "PI_OFFLINE",
  "CLAUDE_CONFIG_DIR",
  "CODEX_HOME",
];

function launchOf(root: string): Launch {
  const node = findNode();
  const path = new Set(process.env.PATH?.split(delimiter).filter(isAbsolute));
  const env: Launch["env"] = { HOME: homedir(), PATH: [...path].join(delimiter), ORCHESTRATOR_NODE: node };
  for (const name of CARRIED_OVER) {
    const value = process.env[name];
    if (value) env[name] = value;
  }
  return { command: [node, bundlePath("cli.cjs"), "-C", root, "up", "--foreground"], env };
}

/** The workers and sections that would not be the same without this shell's variables. */
function differences(now: Manifest, atBoot: Manifest): string[] {
  const sections = {
    "cluster.url": ({ cluster }: Manifest) => cluster?.urls,
    discord: ({ bridges }: Manifest) => bridges?.discord?.access,
    notify: ({ bridges }: Manifest) => bridges?.notify,
    "knowledge.remote": ({ knowledgeRemote }: Manifest) => knowledgeRemote,
  };
  const workers = now.workers.filter((one, index) => one.enabled && !isDeepStrictEqual(one, atBoot.workers[index]));
  return [
    ...workers.map(({ id }) => id),
    ...Object.entries(sections).flatMap(([name, of]) => (isDeepStrictEqual(of(now), of(atBoot)) ? [] : name)),
  ];
}

/** A symlink to a file stays one. A masked unit is a symlink to /dev/null, which must not be replaced. */
function writeUnit(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  if (statSync(file, { throwIfNoEntry: false })?.isFile()) save(realpathSync(file), text);
  else createFile(file, text);
}

export const run: Run = async ({ folder, options }) => {
  const root = findProjectRoot(folder);
  const manifest = loadManifest(root, process.env);
  const launch = launchOf(root);
  const affected = differences(manifest, loadManifest(root, launch.env));
  const service = serviceFor(root);
  const updated = isInstalled(service);
  writing(service.file, () => writeUnit(service.file, service.render(launch)));
  if (options.json) printJson({ file: service.file, updated });
  else print(`${updated ? "Updated" : "Wrote"} ${service.file}`);

  for (const line of service.enable()) say(line);
  say("The service does not see your shell's variables: keys must be in .pi/claw.env or in Pi's login.");
  if (affected.length > 0) say(`These now take a key or a setting from your shell: ${affected.join(", ")}.`);
};
