import { lstatSync, readlinkSync, type Stats } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { isWithin } from "../policy/paths.ts";
import { Failure } from "../system/failure.ts";

const MOST_LINKS = 40;

export interface Link {
  path: string;
  target: string;
}

export interface Followed {
  /** With no symlink in it. It need not exist: a dangling link is judged by where it points. */
  real: string;
  links: Link[];
}

export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Resolves an absolute path one name at a time, as the kernel does. `onHost` says where a name really is. */
export function follow(path: string, onHost = (seen: string) => seen): Followed {
  const links: Link[] = [];
  const names = path.split("/");
  let real = "/";
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    const next = name === ".." ? dirname(real) : join(real, name);
    if (next === real || !entryAt(onHost(next))?.isSymbolicLink()) {
      real = next;
      continue;
    }
    const target = readlinkSync(onHost(next));
    if (links.push({ path: next, target }) > MOST_LINKS) throw new Failure(`${path} leads through too many symlinks.`);
    if (isAbsolute(target)) real = "/";
    names.unshift(...target.split("/"));
  }
  return { real, links };
}

/** For the paths that rules are made from. A loop leads nowhere, and must not stop every other rule. */
export function followOrKeep(path: string): Followed {
  try {
    return follow(path);
  } catch {
    return { real: path, links: [] };
  }
}

/** Whether an agent that writes in these folders could have chosen where the path leads. */
export const isBent = (path: string, writable: string[]): boolean =>
  followOrKeep(path).links.some((link) => writable.some((folder) => isWithin(link.path, folder)));
