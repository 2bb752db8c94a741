// One agent's confinement: where its file tools may go, and whether its commands have a sandbox.

import { join, relative, resolve } from "node:path";
import type { Environment } from "../manifest/types.ts";
import { accessTo, isWithin, permits, refusalOf, type Verdict } from "../policy/paths.ts";
import type { Neighbours } from "../protocol/lane-methods.ts";
import { Failure } from "../system/failure.ts";
import { type Launch, Sandbox } from "./launch.ts";
import { entryAt, follow, followOrKeep, isBent } from "./links.ts";
import { probeSandbox } from "./probe.ts";
import { outsidePath, trustedPath } from "./programs.ts";
import { type EnginePaths, isConfined, RuleBook, type Site, type SiteRules } from "./rules.ts";

/** A path rule said no. Its message is for the model and the timeline. */
export class Refusal extends Failure {}

export class Confinement {
  readonly workspace: string;
  /** The agent's PATH. This process keeps only the part that no restricted agent can write to. */
  readonly #path = process.env.PATH;
  readonly #site: Site;
  readonly #book: RuleBook | undefined;
  readonly #neighbours: () => Neighbours;
  #probed = false;
  #sandbox: Sandbox | undefined;

  constructor(site: Site, engine: EnginePaths, neighbours: () => Neighbours) {
    this.#site = site;
    this.#neighbours = neighbours;
    this.#book = isConfined(site.paths) ? new RuleBook(site, engine) : undefined;
    this.workspace = this.#book?.workspace ?? site.cwd;
    if (!this.#book) return;
    // Not only we start programs by name: Pi tries `fd` and `rg` as it starts.
    process.env.PATH = trustedPath(this.#book.trustedPath, neighbours().writable);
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

  /** Whether any restricted agent of the fleet could put something else in this file's place. */
  isPlantable(file: string): boolean {
    const writable = [
      ...this.#neighbours().writable,
      ...(this.#site.paths.restrictToWorkspace ? [this.workspace] : []),
    ];
    const folders = writable.map((folder) => followOrKeep(folder).real);
    return isBent(file, folders) || folders.some((folder) => isWithin(followOrKeep(file).real, folder));
  }

  /** Why a command that should be sandboxed can't be. A failed probe is made again, so a remedy needs no restart. */
  async whyUnconfined(): Promise<string | undefined> {
    if (!this.#book || this.#sandbox) return undefined;
    const { program, problem } = await probeSandbox(outsidePath(this.#neighbours()));
    this.#probed = true;
    if (program) this.#sandbox ??= new Sandbox(program, this.#site, this.#book, this.#path);
    return problem;
  }

  /** Whether commands go into a sandbox, as of the latest `whyUnconfined`. */
  get sandboxed(): boolean {
    return this.#sandbox !== undefined;
  }

  /** With no sandbox this is the bare program: whether that may run is for the caller to have settled. */
  launch(argv: string[], env: Environment): Launch {
    if (this.#sandbox) return this.#sandbox.launch(argv, env, this.#neighbours());
    if (this.#book && !this.#probed) throw new Error("A command was started before the sandbox was probed.");
    return { argv, env: { ...env, PATH: this.#path }, fds: [], contained: false, check: () => [] };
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
}
