// The program between an engine's MCP client and a stdio server. It puts the server under the lane's path rules.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { troubleText } from "../../engines/toolbox/server-trouble.ts";
import { commandEnvironment } from "../../policy/command-environment.ts";
import { Confinement } from "../../sandbox/confinement.ts";
import type { Launch } from "../../sandbox/launch.ts";
import { findProgram, trustedPath } from "../../sandbox/programs.ts";
import { isConfined } from "../../sandbox/rules.ts";
import { Failure, messageOf } from "../../system/failure.ts";
import { LAUNCH_VARIABLE, lastWordsPath, type ServerLaunch, serverFolder } from "./mcp.ts";

const KEPT_STDERR = 3000;

const { [LAUNCH_VARIABLE]: given = "", ...inherited } = process.env;
const { server, site, engine, neighbours, secrets }: ServerLaunch = JSON.parse(given);

/** The paths in its arguments and `env`, any of which may be code or a place to look for it. */
function namedPaths(workspace: string): string[] {
  const values = [...server.args.map((arg) => arg.replace(/^--?[\w-]+=/, "")), ...Object.values(server.env)];
  return values
    .flatMap((text) => [text, ...text.split(/[:=\s]/)])
    .filter((word) => /^(\/|\.\.?(\/|$))/.test(word))
    .map((path) => resolve(workspace, path));
}

const MOVE_OUT = "Install it outside the project and every workspace";

/** Why a server may have missed a file that it names. Its own words say only that the file is not there. */
function adviceOn(argv: string[], cwd: string, sandbox: Confinement | undefined, privileged: boolean): string[] {
  // A bare word, such as `run`, may name a folder by chance.
  const files = argv.filter((word) => /[./]/.test(word));
  return files.flatMap((word) => {
    const meant = [cwd, site.cwd, site.root].map((folder) => resolve(folder, word)).find(existsSync);
    if (!meant) return [];
    const misplaced = meant !== resolve(cwd, word) && `It starts in ${cwd}, where there is no ${word}.`;
    const hidden = sandbox?.judge("read")(meant).access === "none" && `The lane's sandbox does not show ${meant}.`;
    if (!misplaced && !hidden) return [];
    const remedy = privileged
      ? `${MOVE_OUT}, and give its whole path${hidden ? ' and "sandbox": false' : ""}.`
      : `Give its whole path${hidden ? ", and add its folder to the worker's allowPaths" : ""}.`;
    return [misplaced, hidden, remedy].filter(Boolean).join(" ");
  });
}

async function prepare(): Promise<Launch & { cwd: string; advice(): string[] }> {
  // A home and a /tmp apart from those of the agent's commands, which could otherwise plant code in npx's cache.
  const ownSite = { ...site, folder: serverFolder(site.folder, server.name) };
  const sandboxed = server.sandbox && isConfined(site.paths);
  // A server that has more than a restricted agent must run nothing of its making, such as a node_modules or an .npmrc.
  const privileged = server.holdsSecret || !sandboxed;
  if (privileged) process.env.PATH = trustedPath(process.env.PATH, neighbours.writable);
  const { PATH } = process.env;
  const confinement = new Confinement(ownSite, engine, () => neighbours);
  const { workspace } = confinement;
  const program = isAbsolute(server.command) ? server.command : findProgram(server.command, PATH);
  if (!program) throw new Failure(`${server.command} is not on PATH.`);
  const planted = privileged && [program, ...namedPaths(workspace)].find((path) => confinement.isPlantable(path));
  if (planted) {
    const stake = sandboxed ? "has a secret in its env" : "runs outside the sandbox";
    throw new Failure(
      `Refused: the server ${stake}, and names ${planted}, which a restricted agent can write. ${MOVE_OUT}, or ${sandboxed ? "take the secret out" : 'remove "sandbox": false'}.`,
    );
  }

  const argv = [program, ...server.args];
  const env = { ...commandEnvironment({ ...inherited, PATH }, secrets, sandboxed), ...server.env };
  const cwd = privileged && confinement.isPlantable(workspace) ? "/" : workspace;
  const advice = () => adviceOn(argv, cwd, sandboxed ? confinement : undefined, privileged);
  if (!sandboxed) return { argv, env, cwd, advice, fds: [], contained: false, check: () => [] };
  const problem = await confinement.whyUnconfined();
  if (problem) throw new Failure(`It can't be sandboxed: ${problem} With "sandbox": false it would run without.`);
  // The sandbox would set the folder and PATH to the agent's.
  const adjusted = ["/bin/sh", "-c", 'cd "$0" && PATH=${SERVER_PATH:-$PATH} exec "$@"', cwd, ...argv];
  return { ...confinement.launch(adjusted, { ...env, SERVER_PATH: server.env.PATH }), cwd, advice };
}

/** Resolves with what to tell, if the server has failed. */
async function run(): Promise<string | undefined> {
  const launch = await prepare();
  const [program = "", ...args] = launch.argv;
  const child = spawn(program, args, { cwd: launch.cwd, env: launch.env, stdio: [0, 1, "pipe", ...launch.fds] });
  let stderr = "";
  child.stderr?.setEncoding("utf8").on("data", (text) => (stderr = (stderr + text).slice(-KEPT_STDERR)));
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = await once(child, "close");
  const undone = launch.check();
  if (code === 0 || child.killed) return undone.join("\n") || undefined;
  const said = stderr.split("\n").filter((line) => line.trim() && !/^\s+at /.test(line));
  return [`It ended with ${signal ?? `status ${code}`}.`, ...launch.advice(), ...said, ...undone].join("\n");
}

const lastWords = lastWordsPath(site.folder, server.name);
mkdirSync(dirname(lastWords), { recursive: true, mode: 0o700 });
rmSync(lastWords, { force: true });
void run()
  .catch(messageOf)
  .then((failure) => {
    if (!failure) return;
    const told = troubleText([server], failure);
    writeFileSync(lastWords, told);
    console.error(told);
    process.exitCode = 1;
  });
