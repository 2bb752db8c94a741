import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Environment } from "./types.ts";

/** An absolute path, from one that may start at `~` or be relative to `root`. */
export const resolvePath = (path: string, root: string, env: Environment): string =>
  path === "~" || path.startsWith("~/") ? resolve(env.HOME || homedir(), `.${path.slice(1)}`) : resolve(root, path);

/** Whether an extension is named by something that Pi itself finds or fetches. */
export const isPiSource = (extension: string): boolean =>
  /^(builtin:|npm:|git:|github:|(https?|ssh|file):\/\/)/.test(extension);
