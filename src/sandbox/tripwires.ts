// A mount needs something to sit on, and can't sit on a symlink. What mounts can't guard is checked after each command.
import { readlinkSync, renameSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { accessTo, refusalOf } from "../policy/paths.ts";
import { inExactFolder } from "./exact.ts";
import { entryAt, followOrKeep } from "./links.ts";
import type { SiteRules, WatchedGuard } from "./rules.ts";

/** Nothing is deleted: it may have been the person who made it. */
function moveAside(path: string): string {
  const suffix = `.refused-${Date.now().toString(36)}`;
  inExactFolder(path, (pinned) => renameSync(pinned, pinned + suffix));
  return path + suffix;
}

/** Gives a function that undoes what has been planted since, and says what it undid. */
export function setTripwires(rules: SiteRules): () => string[] {
  const unguarded = { grants: rules.grants, guards: [] };
  const inReach = (path: string) =>
    accessTo(unguarded, path).access === "write" && accessTo(rules, dirname(path)).access === "write";
  const watched = rules.guards
    .map((guard) => ({ guard, missing: !entryAt(guard.real) && inReach(guard.real) }))
    .filter(({ guard, missing }) => missing || guard.links.some(({ path }) => inReach(path)));

  function undo({ named, links, real }: WatchedGuard, missing: boolean): string[] {
    const moved: string[] = [];
    for (const { path, target } of links.filter((link) => inReach(link.path))) {
      if (entryAt(path)?.isSymbolicLink() && readlinkSync(path) === target) continue;
      if (entryAt(path)) moved.push(moveAside(path));
      inExactFolder(path, (pinned) => symlinkSync(target, pinned));
    }
    const planted = followOrKeep(named).links.find(
      ({ path }) => inReach(path) && !links.some((old) => old.path === path),
    );
    if (planted) moved.push(moveAside(planted.path));
    else if (missing && entryAt(real)) moved.push(moveAside(real));
    return moved;
  }

  return () =>
    watched.flatMap(({ guard, missing }) => {
      const refusal = refusalOf(guard.named, "write", { access: guard.most, limit: guard.kind });
      try {
        return undo(guard, missing).map((moved) => `${refusal} What was put there is now ${moved}.`);
      } catch (error) {
        return `${refusal} What was put there could not be moved aside: ${error}`;
      }
    });
}
