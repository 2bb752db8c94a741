import { spawnSync } from "node:child_process";
import { type Finding, fault, ok } from "./check.ts";

/** The first with `extended-keys` and `terminal-features`, which Pi's keys need. */
const OLDEST = { major: 3, minor: 2 };

export function checkTmux(): Finding {
  const how = process.platform === "darwin" ? "`brew install tmux`" : "your package manager (`sudo apt install tmux`)";
  const mend = `Install tmux ${OLDEST.major}.${OLDEST.minor} or newer with ${how}.`;
  const { status, stdout } = spawnSync("tmux", ["-V"], { encoding: "utf8", timeout: 10_000 });
  if (status !== 0) return fault(`No working tmux is on PATH. ${mend}`);
  const version = stdout.trim();
  // A build from source or OpenBSD's may have no number of this kind, and is then taken to be new.
  const [, major = Number.NaN, minor = 0] = /^tmux (?:next-)?(\d+)\.(\d+)/.exec(version)?.map(Number) ?? [];
  const old = major < OLDEST.major || (major === OLDEST.major && minor < OLDEST.minor);
  return old ? fault(`${version} is too old. ${mend}`) : ok(version);
}
