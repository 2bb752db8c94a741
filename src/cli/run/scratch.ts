// Where there is no project, `run` makes one in the temporary folder, and leaves the working folder as it found it.
import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { readAddress } from "../../protocol/address.ts";
import { gitFolders, sharedGitFolder } from "../../sandbox/git.ts";
import { mountPoints, OWN_COMMON_DIR } from "../../sandbox/mount-points.ts";
import { identify, isRunning, type ProcessId } from "../../system/processes.ts";
import { manifestPath } from "../../system/project.ts";
import { removeIfEmpty, removePaths } from "../../system/remove.ts";
import { replaceFile } from "../../system/replace-file.ts";

const NOTE = "run.json";

/** What a scratch project tells other runs in the same folder. */
interface Note {
  owner: ProcessId | undefined;
  /** What the sandbox will add to the folder. The last run to end removes it: until then it guards the others. */
  missing: string[];
}

/** The scratch projects of this user's runs whose names start so. */
function siblings(prefix: string): (Note & { root: string })[] {
  const names = readdirSync(dirname(prefix)).filter((name) => name.startsWith(basename(prefix)));
  return names.flatMap((name) => {
    const root = join(dirname(prefix), name);
    try {
      if (statSync(root).uid !== process.getuid?.()) return [];
      return { ...(JSON.parse(readFileSync(join(root, NOTE), "utf8")) as Note), root };
    } catch {
      // It is being made or removed just now.
      return [];
    }
  });
}

function removeMountPoint(path: string): void {
  if (!existsSync(path)) return;
  if (statSync(path).isDirectory()) removeIfEmpty(path);
  else if (readFileSync(path, "utf8") === OWN_COMMON_DIR) rmSync(path, { force: true });
}

/** Call `remove` once its fleet is down. */
export function makeScratch(folder: string): { root: string; remove(): void } {
  const hash = createHash("sha256").update(folder).digest("hex").slice(0, 12);
  const prefix = join(realpathSync(tmpdir()), `orchestrator-run-${hash}-`);
  const repositories = [join(folder, ".git"), sharedGitFolder(folder) ?? []].flat().flatMap(gitFolders);
  const noted = siblings(prefix).flatMap(({ missing }) => missing);
  const missing = mountPoints([folder], repositories).filter((path) => !existsSync(path) || noted.includes(path));
  const root = mkdtempSync(prefix);
  replaceFile(join(root, NOTE), JSON.stringify({ owner: identify(process.pid), missing } satisfies Note));
  mkdirSync(dirname(manifestPath(root)));
  writeFileSync(manifestPath(root), "{}\n");
  return {
    root,
    remove() {
      removePaths([root]);
      const others = siblings(prefix);
      const inUse = ({ owner, root }: (typeof others)[number]) =>
        [owner, readAddress(root)?.keeper].some((one) => one && isRunning(one));
      if (others.some(inUse)) return;
      // Those were left by runs that were killed.
      removePaths(others.map((other) => other.root));
      for (const path of missing) removeMountPoint(path);
    },
  };
}
