// From an agent's settings and the disk as it is now, to the rules of policy/paths.ts.
import { mkdirSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import type { PathSettings } from "../manifest/types.ts";
import { accessTo, type Grant, type Guard, isWithin, type PathRules } from "../policy/paths.ts";
import type { Neighbours } from "../protocol/lane-methods.ts";
import { ATTACHMENTS, PRIVATE } from "../system/state-files.ts";
import { gitFolders, hiddenReflogs, Repositories, sharedGitFolder, steeringFiles } from "./git.ts";
import { entryAt, type Followed, followOrKeep, isBent, type Link } from "./links.ts";
import { outsidePath, trustedPath } from "./programs.ts";
import { secretPaths, sharedSkills } from "./secret-paths.ts";
import { ESSENTIAL_FILES, systemPaths } from "./system-paths.ts";

/** Only Linux can show a folder at another path. */
const CAN_MOUNT = process.platform === "linux";

/** Among the lane's private folders, the one for output that was too long to show. The agent can only read it. */
export const OUTPUT = "output";

/** What agent programs load from the folder that they work in. */
const AGENT_FILES = [".pi", ".claude", ".codex", ".mcp.json"];

export interface Site {
  paths: PathSettings;
  cwd: string;
  root: string;
  /** The lane's own, in the state folder. */
  folder: string;
  /** The folder that holds the sockets of all this user's fleets. */
  sockets: string;
  /** For our own git, as it checks out vetted commits: what is read-only in the workspace may be written, but for `.git`. */
  updating?: boolean;
}

/** What the engine adds: the code that it runs. */
export interface EnginePaths {
  runsOutside: string[];
}

export type WatchedGuard = Guard & Followed & { named: string };

export interface SiteRules extends PathRules {
  guards: WatchedGuard[];
  /** Symlinks by which granted paths are known, such as `/bin`. */
  links: Link[];
}

/** Without restriction or a blocked path there is nothing to enforce, and the agent has the person's rights. */
export const isConfined = ({ restrictToWorkspace, blockPaths }: PathSettings): boolean =>
  restrictToWorkspace || blockPaths.length > 0;

/** The real paths of the folders that its own settings let the agent write to. */
export const ownFolders = ({ cwd, paths }: Site): string[] =>
  [cwd, ...paths.allowPaths, ...(paths.inherited ?? [])].map((path) => followOrKeep(path).real);

export class RuleBook {
  readonly workspace: string;
  readonly home = followOrKeep(homedir()).real;
  readonly repositories = new Repositories();
  /** PATH without what the agent can write to. */
  readonly trustedPath: string;
  /** The lane's private folders: where each is on the host, and where the agent sees it. */
  readonly own: Record<"tmp" | "home" | "settings" | "attachments" | "output", { source: string; path: string }>;
  readonly #site: Site;
  readonly #engine: EnginePaths;
  readonly #writable: string[];
  /** Fixed at the start, so that no symlink made later widens them. */
  readonly #grants: Grant[] = [];
  readonly #links: Link[] = [];

  constructor(site: Site, engine: EnginePaths) {
    this.#site = site;
    this.#engine = engine;
    const { restrictToWorkspace, allowReadOutsideWorkspace, allowPaths } = site.paths;
    this.workspace = followOrKeep(site.cwd).real;
    const writable = ownFolders(site);
    this.#writable = writable;
    this.trustedPath = trustedPath(process.env.PATH, writable);

    this.#grants.push({ path: this.workspace, access: "write" });
    this.#links.push(...followOrKeep(site.cwd).links);
    for (const path of allowPaths) this.#grant(path, "write");
    const sharedGit = sharedGitFolder(this.workspace);
    if (sharedGit) this.#grant(sharedGit, "write");
    if (!restrictToWorkspace || allowReadOutsideWorkspace) this.#grant("/", restrictToWorkspace ? "read" : "write");
    else for (const path of systemPaths(this.trustedPath, this.home, writable)) this.#grant(path, "read");
    for (const path of ESSENTIAL_FILES) this.#grant(path, "read", true);
    if (accessTo(this.#bare(), site.root).access !== "none") this.#grant(sharedSkills(site.root), "read", true);

    this.own = {
      tmp: this.#own(join(PRIVATE, "tmp"), "write", "/tmp"),
      home: this.#own(join(PRIVATE, "home"), "write", this.home),
      settings: this.#own(join(PRIVATE, "settings"), "read"),
      attachments: this.#own(ATTACHMENTS, "read"),
      output: this.#own(join(PRIVATE, OUTPUT), "read"),
    };
    const reflogs = hiddenReflogs(this.workspace);
    if (reflogs) this.#grants.push({ path: reflogs, source: this.#made(join(PRIVATE, "reflogs")), access: "write" });
  }

  /** Guards are looked up afresh each time, since the host may replace what they name. Reading needs only some. */
  rules(neighbours: Neighbours, wanted: "read" | "write"): SiteRules {
    const { root, cwd, sockets, paths } = this.#site;
    // A sandbox shows the lane's own folders and devices in the first two. The system's services answer in /run.
    const replaced = [sockets, "/dev", ...(paths.restrictToWorkspace ? ["/run"] : [])];
    const guard = (most: Guard["most"], kind: Guard["kind"]) => (named: string) => {
      const followed = followOrKeep(named);
      return { ...followed, named, path: followed.real, most, kind };
    };
    const guards = [
      ...paths.blockPaths.map(guard("none", "blocked")),
      ...[...new Set([...secretPaths(root, cwd), ...replaced])].map(guard("none", "secret")),
      ...(wanted === "write" ? [...new Set(this.#runOutside(neighbours))].map(guard("read", "runsOutside")) : []),
    ];
    return { grants: this.#grants, guards, links: this.#links };
  }

  /** The folders of agents and repositories that this one can write in. */
  foldersInReach({ folders }: Neighbours): string[] {
    const all = new Set([this.workspace, this.#site.root, ...folders, ...this.#site.paths.allowPaths]);
    const real = [...all].map((folder) => followOrKeep(folder).real);
    return [...new Set(real)].filter((folder) => accessTo(this.#bare(), folder).access === "write");
  }

  gitFoldersInReach(neighbours: Neighbours): string[] {
    const own = this.foldersInReach(neighbours).map((folder) => join(folder, ".git"));
    return [...own, sharedGitFolder(this.workspace) ?? []].flat().flatMap(gitFolders);
  }

  #runOutside(neighbours: Neighbours): string[] {
    const folders = this.foldersInReach(neighbours);
    const repositories = folders.filter((folder) => entryAt(join(folder, ".git")));
    const sharedGit = sharedGitFolder(this.workspace);
    const all = [
      // It says which branch the person's checkout is on, and so where a worktree's work lands.
      ...(sharedGit ? [join(sharedGit, "HEAD")] : []),
      ...[this.workspace, ...neighbours.folders].flatMap((folder) => AGENT_FILES.map((name) => join(folder, name))),
      ...neighbours.extensions,
      ...this.#engine.runsOutside,
      // Node and Pi keep compiled code in the temporary folder.
      ...["node-compile-cache", "jiti"].map((name) => join(tmpdir(), name)),
      ...[".gitconfig", ".config/git"].map((name) => join(this.home, name)),
      ...this.gitFoldersInReach(neighbours).flatMap(steeringFiles),
      ...repositories.map((folder) => join(folder, ".git")).filter((git) => !entryAt(git)?.isDirectory()),
      ...repositories.flatMap((folder) => this.repositories.configured(folder, outsidePath(neighbours))),
    ];
    const isTracked = (path: string) => isWithin(path, this.workspace) && path !== join(this.workspace, ".git");
    return this.#site.updating ? all.filter((path) => !isTracked(path)) : all;
  }

  #bare(): PathRules {
    return { grants: this.#grants, guards: [] };
  }

  /** A path opens nothing if the agent could have bent it, in this process or an earlier one. */
  #grant(path: string, access: Grant["access"], exempt = false): void {
    const { real, links } = followOrKeep(path);
    if (isBent(path, this.#writable) || (access === "read" && !entryAt(real))) return;
    this.#grants.push({ path: real, access, exempt });
    this.#links.push(...links);
  }

  /** The real path of a private folder of the lane's. */
  #made(name: string): string {
    mkdirSync(join(this.#site.folder, name), { recursive: true, mode: 0o700 });
    return followOrKeep(join(this.#site.folder, name)).real;
  }

  /** It stands in for `usual` unless the agent has the real one. Else it is seen beside the sockets, which are hidden. */
  #own(name: string, access: Grant["access"], usual?: string) {
    const source = this.#made(name);
    const standIn =
      CAN_MOUNT && usual !== undefined && usual !== "/" && accessTo(this.#bare(), usual).access === "none";
    const aside = CAN_MOUNT
      ? join(followOrKeep(this.#site.sockets).real, "lane", name.split("/").at(-1) ?? "")
      : source;
    const path = standIn ? usual : aside;
    this.#grants.push({ path, source, access, exempt: true, standIn });
    return { source, path };
  }
}
