import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { badInput } from "./failure.ts";

export const manifestPath = (root: string): string => join(root, ".pi", "claw.jsonc");
/** Where `init` saves the JSON Schema, beside the manifest. */
export const SCHEMA_FILE = "claw.schema.json";
export const secretsPath = (root: string): string => join(root, ".pi", "claw.env");

/** Where `backup` writes unless it is told where. No lane can read there, and no command of ours deletes there. */
export const backupsFolder = (root: string): string => join(root, ".pi", "backups");

/** Holds the supervisor's lock and address. No setting moves it, so a broken or edited manifest can't hide a fleet. */
export const controlFolder = (root: string): string => join(root, ".pi", ".orchestrator");
export const lockPath = (root: string): string => join(controlFolder(root), "lock");
export const metricsTokenPath = (root: string): string => join(controlFolder(root), "metrics-token");
export const addressPath = (root: string): string => join(controlFolder(root), "address.json");

/** In a lane's worktree, names the project that it belongs to. The lane can't write there. */
export const projectPointerPath = (worktree: string): string => join(controlFolder(worktree), "project");

const isProject = (folder: string): boolean => existsSync(manifestPath(folder)) || existsSync(addressPath(folder));

const upFrom = (folder: string): string[] =>
  folder === dirname(folder) ? [folder] : [folder, ...upFrom(dirname(folder))];

/** The real path of the nearest project at or above `start`. A running fleet counts even with its manifest gone. */
export function nearestProject(start: string): string | undefined {
  const from = resolve(start);
  if (!existsSync(from)) throw badInput(`The folder ${from} does not exist.`);
  const folders = upFrom(realpathSync(from));
  // A worktree may hold a copy of the manifest, or one that its lane wrote.
  const pointer = folders.map(projectPointerPath).findLast(existsSync);
  return [...(pointer ? [readFileSync(pointer, "utf8")] : []), ...folders].find(isProject);
}

export function findProjectRoot(start: string): string {
  const root = nearestProject(start);
  if (root) return root;
  throw badInput(`No .pi/claw.jsonc in ${resolve(start)} or above it. Run \`orchestrator init\` to write one.`);
}
