// One agent's confinement: where its file tools may go, and how its commands are started.
import { closeSync, constants, writeSync } from "node:fs";
import { delimiter, join, relative, resolve } from "node:path";
import type { Environment } from "../manifest/types.ts";
import { accessTo, isWithin, permits, refusalOf, type Verdict } from "../policy/paths.ts";
import type { Neighbours } from "../protocol/lane-methods.ts";
import { Failure } from "../system/failure.ts";
import { recordMade } from "../system/ledger.ts";
import { ISOLATION, mountArguments } from "./bubblewrap.ts";
import { makeExactFolders, openExact } from "./exact.ts";
import { entryAt, follow, followOrKeep } from "./links.ts";
import { type Probe, probeSandbox } from "./probe.ts";
import { type EnginePaths, isConfined, RuleBook, type Site, type SiteRules } from "./rules.ts";
import { seatbeltProfile } from "./seatbelt.ts";
import { setTripwires } from "./tripwires.ts";
import { writeUserFiles } from "./user-files.ts";

/** A path rule said no. Its message is for the model and the timeline. */
export class Refusal extends Failure {}

/** How to start one program. */
export interface Launch {
  argv: string[];
  env: Environment;
  /** To be inherited from descriptor 3 on, and then closed. */
  fds: number[];
  /** The program is the first process of a namespace, and its end is the end of all that it started. */
  contained: boolean;
  /** Call it when the program has ended. Gives what it had to undo. */
  check(): string[];
}

export class Confinement {
  readonly workspace: string;
  /** The agent's PATH. This process keeps only the part that the agent can't write to. */
  readonly #path = process.env.PATH;
  readonly #site: Site;
  readonly #book: RuleBook | undefined;
  readonly #neighbours: () => Neighbours;
  #probe: Probe | undefined;
  #variables: Environment | undefined;

  constructor(site: Site, engine: EnginePaths, neighbours: () => Neighbours) {
    this.#site = site;
    this.#neighbours = neighbours;
    this.#book = isConfined(site.paths) ? new RuleBook(site, engine) : undefined;
    this.workspace = this.#book?.workspace ?? site.cwd;
    if (!this.#book) return;
    process.env.PATH = this.#book.trustedPath;
    const { access, limit } = this.judge("read")(this.workspace);
    if (access === "none") {
      const cause = limit === "blocked" ? "blockPaths" : "a folder that agents may not see, such as the project's .pi";
      throw new Failure(`Its workspace ${site.cwd} is within ${cause}.`);
    }
  }

  /** Judges paths, as the agent names them, by the rules of this moment. `onHost` has no symlink in it. */
  judge(wanted: "read" | "write"): (path: string) => Verdict & { onHost: string; seen: string } {
    const rules = this.#book?.rules(this.#neighbours(), wanted);
    return (path) => {
      const absolute = path.startsWith("/") ? path : `${this.workspace}/${path}`;
      if (!rules) return { access: "write", limit: undefined, onHost: follow(absolute).real, seen: absolute };
      const seen = follow(absolute, (step) => this.#onHost(rules, step)).real;
      const onHost = this.#onHost(rules, seen);
      const verdict = accessTo(rules, seen);
      // Only the private /tmp is both moved and closed by the rules, which speak of the host's.
      const isPrivate = onHost !== seen && verdict.limit === "outside" && verdict.access === "none";
      return { ...(isPrivate ? { access: "write", limit: undefined } : verdict), onHost, seen };
    };
  }

  /** Where on the host a file tool may do this. Throws a `Refusal` if it may not. */
  reach(path: string, wanted: "read" | "write"): string {
    const verdict = this.judge(wanted)(path);
    if (permits(verdict.access, wanted)) return verdict.onHost;
    const named = resolve(this.workspace, path);
    throw new Refusal(
      refusalOf(named === verdict.seen ? named : `${named}, which leads to ${verdict.seen}`, wanted, verdict),
    );
  }

  /** Where the agent finds a file of the lane's own, such as an attachment. */
  seenAs(file: string): string {
    const real = followOrKeep(file).real;
    const own = Object.values(this.#book?.own ?? {}).find(({ source }) => isWithin(real, source));
    return own ? join(own.path, relative(own.source, real)) : file;
  }

  allowReading(file: string): void {
    this.#book?.allowReading(file);
  }

  /** Why a command that should be sandboxed can't be. A failed probe is made again, so a remedy needs no restart. */
  async whyUnconfined(): Promise<string | undefined> {
    if (this.#book && !this.#probe?.program) this.#probe = await probeSandbox(process.env.PATH);
    return this.#probe?.problem;
  }

  /** Whether commands go into a sandbox, as of the latest `whyUnconfined`. */
  get sandboxed(): boolean {
    return this.#probe?.program !== undefined;
  }

  /** With no sandbox this is the bare program: whether that may run is for the caller to have settled. */
  launch(argv: string[], env: Environment): Launch {
    if (this.#book && !this.#probe) throw new Error("A command was started before the sandbox was probed.");
    const [book, program] = [this.#book, this.#probe?.program];
    if (!book || !program)
      return { argv, env: { ...env, PATH: this.#path }, fds: [], contained: false, check: () => [] };
    this.#makeMountPoints(book);
    const rules = book.rules(this.#neighbours(), "write");
    const launch = { env: { ...env, ...this.#sandboxVariables(book) }, check: setTripwires(rules) };
    if (process.platform === "darwin") {
      return { ...launch, argv: [program, "-p", seatbeltProfile(rules), ...argv], fds: [], contained: false };
    }
    const accounts = accessTo(rules, "/etc/passwd").limit === "blocked" ? [] : ["passwd", "group"];
    const { args, fds } = mountArguments(rules, {
      firstFd: 3,
      isTracked: (folder) =>
        book
          .foldersInReach(this.#neighbours())
          .some((top) => isWithin(folder, top) && book.repositories.tracks(top, folder)),
      substitutes: Object.fromEntries(
        ["hosts", ...accounts].map((name) => [`/etc/${name}`, join(book.own.settings.source, name)]),
      ),
    });
    const mounted = [program, ...ISOLATION, ...args, "--chdir", this.workspace, "--", ...argv];
    return { ...launch, argv: mounted, fds, contained: true };
  }

  /** File tools share the private /tmp with commands, but a name that the host's /tmp has is never taken for private. */
  #onHost({ grants }: SiteRules, path: string): string {
    const moved = grants.find((grant) => grant.source && !grant.standIn && isWithin(path, grant.path));
    if (moved?.source) return join(moved.source, relative(moved.path, path));
    const tmp = grants.find((grant) => grant.standIn && grant.path === "/tmp");
    if (!tmp?.source || !isWithin(path, "/tmp")) return path;
    const top = join("/tmp", path.split("/")[2] ?? "");
    const onHost = join(tmp.source, relative("/tmp", path));
    const leadsToGrant = top !== "/tmp" && grants.some((grant) => isWithin(grant.path, top));
    const onlyHostHas = entryAt(top) && !entryAt(join(tmp.source, relative("/tmp", top)));
    return leadsToGrant || onlyHostHas ? path : onHost;
  }

  /** The two guarded names that are worth creating: an empty `.pi`, and a `commondir` that points at its own folder. */
  #makeMountPoints(book: RuleBook): void {
    const neighbours = this.#neighbours();
    const homes = [this.workspace, ...neighbours.folders].map((folder) => followOrKeep(folder).real);
    const inReach = book.foldersInReach(neighbours).filter((folder) => homes.includes(folder) && entryAt(folder));
    const gitFolders = book.gitFoldersInReach(neighbours);
    const wanted = [
      ...inReach.map((folder) => join(folder, ".pi")),
      ...gitFolders.flatMap((git) => [join(git, "hooks"), join(git, "commondir")]),
    ];
    const made = wanted.filter((path) => {
      if (entryAt(path)) return false;
      try {
        if (!path.endsWith("/commondir")) makeExactFolders(path);
        else writeWhole(path, ".\n");
        return true;
      } catch {
        // Then the agent can't make it either, or a tripwire finds it.
        return false;
      }
    });
    if (made.length > 0) recordMade(this.#site.root, made);
  }

  #sandboxVariables(book: RuleBook): Environment {
    const { tmp, home, settings } = book.own;
    const { restrictToWorkspace, allowReadOutsideWorkspace } = this.#site.paths;
    // Toolchains are mounted where they really are, and the links that PATH may know them by are not.
    const real = (folder: string) => (isWithin(folder, book.home) ? followOrKeep(folder).real : folder);
    const caches = { XDG_CACHE_HOME: join(home.path, ".cache"), npm_config_cache: join(home.path, ".npm") };
    this.#variables ??= {
      PATH: this.#path?.split(delimiter).map(real).join(delimiter),
      ...(restrictToWorkspace && {
        ...writeUserFiles(settings.source, settings.path, this.workspace, book.home),
        ...caches,
        HOME:
          allowReadOutsideWorkspace || accessTo(book.rules(this.#neighbours(), "read"), book.home).access !== "none"
            ? book.home
            : home.path,
        TMPDIR: tmp.path,
      }),
    };
    return this.#variables;
  }
}

function writeWhole(path: string, text: string): void {
  const file = openExact(path, constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL);
  try {
    writeSync(file, text);
  } finally {
    closeSync(file);
  }
}
