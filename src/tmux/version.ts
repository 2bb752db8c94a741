import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { badInput } from "../system/failure.ts";

/** The first with `extended-keys` and `terminal-features`, which Pi's keys need. */
const OLDEST = { major: 3, minor: 2 };
const DEADLINE_MS = 10_000;

/** The version of the tmux on this PATH. Rejects, with the remedy, if there is none or it is too old. */
export async function checkTmuxVersion(PATH: string | undefined): Promise<string> {
  const how = process.platform === "darwin" ? "`brew install tmux`" : "your package manager (`sudo apt install tmux`)";
  const remedy = `Install tmux ${OLDEST.major}.${OLDEST.minor} or newer with ${how}.`;
  const options = { cwd: "/", env: { PATH, HOME: process.env.HOME }, timeout: DEADLINE_MS };
  const { stdout } = await promisify(execFile)("tmux", ["-V"], options).catch(() => {
    throw badInput(`No working tmux is on PATH. ${remedy}`);
  });
  const version = stdout.trim();
  // A build from source or OpenBSD's may have no number of this kind, and is then taken to be new.
  const [, major = Number.NaN, minor = 0] = /^tmux (?:next-)?(\d+)\.(\d+)/.exec(version)?.map(Number) ?? [];
  const old = major < OLDEST.major || (major === OLDEST.major && minor < OLDEST.minor);
  if (old) throw badInput(`${version} is too old. ${remedy}`);
  return version;
}
