// Runs before anything is installed, so it imports only from Node.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** Runs a program in the checkout. If it fails, having said why, this process ends with its status. */
export function runOrExit(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: "inherit", ...options });
  if (error) console.error(`Could not run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), "utf8"));

/** Whether node_modules holds what the lock file names. npm writes its own record of that folder last. */
function isCurrent() {
  if (!existsSync(join(root, "node_modules", ".package-lock.json"))) return false;
  const installed = readJson("node_modules", ".package-lock.json").packages;
  return Object.entries(readJson("package-lock.json").packages).every(
    ([path, { version, optional }]) =>
      path === "" || installed[path]?.version === version || (optional && !installed[path]),
  );
}

export function installDependencies() {
  if (isCurrent()) return;
  console.error("Installing the npm packages.");
  // npm hands its settings down to scripts: under `npm install -g`, this install would be global too.
  const local = ["--global=false", "--location=project", `--prefix=${root}`, "--include=dev", "--dry-run=false"];
  // No package here needs an install script, and ours would build a second time. The engine warnings are about
  // Pi, which runs under another Node.
  const quiet = ["--ignore-scripts", "--json=false", "--loglevel=error", "--no-audit", "--no-fund"];
  runOrExit("npm", ["ci", ...local, ...quiet], { stdio: ["ignore", process.stderr, "inherit"] });
}
