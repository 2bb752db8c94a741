// A remote on this machine runs its hooks, and whatever its configuration names, outside every sandbox.
import { join } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import type { Worker } from "../../manifest/types.ts";
import { isWithin } from "../../policy/paths.ts";
import { followOrKeep } from "../../sandbox/links.ts";
import { Failure } from "../../system/failure.ts";

/** Git takes no notice of the host in a file URL. */
function localPath(remote: string): string | undefined {
  const inUrl = /^file:\/\/[^/]*(\/.*)$/s.exec(remote)?.[1];
  if (inUrl) return percentDecoded(inUrl);
  return remote.startsWith("/") ? remote : undefined;
}

/** Throws if an agent that is kept to its workspace could write to the remote, or choose where its path leads. */
export function checkOutOfReach(remote: string, agents: Worker[], root: string): void {
  const path = localPath(remote);
  if (!path) return;
  const hidden = followOrKeep(join(root, ".pi")).real;
  // Git tries each of these.
  const places = [path, `${path}/.git`, `${path}.git`]
    .map(followOrKeep)
    .flatMap(({ real, links }) => [real, ...links.map((link) => link.path)])
    .filter((place) => !isWithin(place, hidden));
  for (const { id, cwd, paths } of agents) {
    if (!paths.restrictToWorkspace) continue;
    const writable = [cwd, ...paths.allowPaths].map((folder) => followOrKeep(folder).real);
    if (!places.some((place) => writable.some((folder) => isWithin(place, folder)))) continue;
    throw new Failure(
      `${id} can write to ${path}, whose hooks would run outside the sandbox. Move it out of the agents' folders.`,
    );
  }
}
