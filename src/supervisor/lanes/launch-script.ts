import { join } from "node:path";
import type { Environment, Manifest } from "../../manifest/types.ts";
import { LANE_MARKER } from "../../protocol/address.ts";
import { replaceFile } from "../../system/replace-file.ts";
import { shellQuote } from "../../system/text.ts";
import { type Place, projectHash } from "../setup/place.ts";

/** What describes the terminal, shell, npm script or agent that `up` happened to be run from. */
const OUTER = new RegExp(
  `^(${[
    "TMUX(_PANE)?|TERM(_PROGRAM(_VERSION)?)?|STY|COLUMNS|LINES|OSC7577_TOKEN",
    "_|PWD|OLDPWD|SHLVL|SHELLOPTS|BASHOPTS|E?UID|PPID|INIT_CWD|npm_.*",
    "AI_AGENT|PI_CODING_AGENT|PI_(SESSION_ID|SESSION_FILE|PROVIDER|MODEL|REASONING_LEVEL)",
    "CLAUDECODE|CLAUDE_CODE_ENTRYPOINT|CODEX_SANDBOX.*",
  ].join("|")})$`,
);

/** The person's environment, less what describes their shell and the secrets of the bridges. */
export function inheritedByLanes({ env, manifest }: { env: Environment; manifest: Manifest }): Record<string, string> {
  const withheld = manifest.bridges?.variables ?? [];
  const isKept = (name: string) => /^[A-Za-z_]\w*$/.test(name) && !OUTER.test(name) && !withheld.includes(name);
  const kept = Object.entries(env).flatMap(([name, value]) =>
    value !== undefined && isKept(name) ? [[name, value]] : [],
  );
  return Object.fromEntries(kept);
}

const markerValue = (root: string, worker: string): string => `${projectHash(root)}/${worker}/`;

/** The environment entry that every process of a lane inherits. */
export const laneMarker = (root: string, worker: string): string => `${LANE_MARKER}=${markerValue(root, worker)}`;

export const launchScriptPath = (place: Place, worker: string, launch: number): string =>
  join(place.runFolder, `${worker}.${launch}.sh`);

interface Launch {
  worker: string;
  launch: number;
  cwd: string;
  argv: string[];
  inherited: Record<string, string>;
  added: Record<string, string>;
}

/**
 * Writes the script that a pane runs, and gives its path. The environment goes through this private file because
 * tmux would show it in argv and `show-environment`. The shell replaces itself, so none stands behind the agent.
 */
export function writeLaunchScript(place: Place, { worker, launch, cwd, argv, inherited, added }: Launch): string {
  const env = { ...inherited, ...added, [LANE_MARKER]: markerValue(place.root, worker) };
  const lines = [
    // With TMUX set, a bare `tmux kill-server` from the agent would reach the fleet's server.
    "unset TMUX TMUX_PANE",
    ...Object.entries(env).map(([name, value]) => `export ${name}=${shellQuote(value)}`),
    `cd ${shellQuote(cwd)} && exec ${argv.map(shellQuote).join(" ")}`,
  ];
  const path = launchScriptPath(place, worker, launch);
  replaceFile(path, `${lines.join("\n")}\n`);
  return path;
}
