import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { userPiFolder } from "../../engines/pi/files.ts";
import { pickVariables } from "../../manifest/setting-variables.ts";
import type { Environment, Worker } from "../../manifest/types.ts";
import { bundlePath } from "../../system/build.ts";
import { Failure } from "../../system/failure.ts";
import { excerpt } from "../../system/text.ts";

const DEADLINE_MS = 60_000;
/** What in the user's Pi folder decides which models there are. */
const BORROWED = ["auth.json", "models.json", "models-store.json"];

export interface PiView {
  /** The models that Pi has a key or login for. */
  models: { provider: string; id: string }[];
}

/** Pi's command line lists only models with keys, and answers alike for a name that is unknown and one that is ambiguous. */
const LOOK_UP = `
const pi = await import(process.argv[1]);
const modelRuntime = await pi.ModelRuntime.create({ refreshOnCreate: false });
const isUnknown = (cliModel) => / not found\\./.test(pi.resolveCliModel({ cliModel, modelRuntime }).error ?? "");
const ids = modelRuntime.getModels().map(({ id }) => id);
console.log(JSON.stringify({ unknown: JSON.parse(process.argv[2]).filter(isUnknown), ids }));`;

function piFile(name: string): string {
  const folders = createRequire(bundlePath("cli.cjs")).resolve.paths("pi") ?? [];
  const found = folders.map((f) => join(f, "@earendil-works/pi-coding-agent/dist/bundle", name)).find(existsSync);
  if (!found) throw new Failure("Pi is missing from this installation. Install orchestrator again.");
  return found;
}

/** Asks Pi itself, offline and in a scratch folder, so that no model is called and the user's Pi folder gains nothing. */
export class PiProbe {
  readonly #node: string;
  readonly #answers = new Map<string, Promise<{ stdout: string; stderr: string }>>();

  constructor(node: string) {
    this.#node = node;
  }

  /** What Pi sees with this worker's keys. Its extensions and the rest of its `env` could run a cloned project's code. */
  async view({ env, shellEnv }: Worker): Promise<PiView> {
    const keys = pickVariables({ ...shellEnv, ...env }, (name) => /_(KEY|TOKEN)$/.test(name));
    const { stdout } = await this.#ask([piFile("cli.js"), "--list-models", "--no-approve"], keys);
    const rows = stdout.split("\n").map((line) => line.trim().split(/\s+/));
    const header = rows.findIndex(([first, second]) => first === "provider" && second === "model");
    return {
      models:
        header < 0 ? [] : rows.slice(header + 1).flatMap(([provider, id]) => (provider && id ? { provider, id } : [])),
    };
  }

  async knows(provider: string): Promise<boolean> {
    const { stdout } = await this.#ask(
      [piFile("cli.js"), "auth", "check", "--no-refresh", "--json", "--provider", provider],
      {},
    );
    const { status, reason } = JSON.parse(stdout);
    if (status === "invalid")
      throw new Failure(`Pi can't read auth.json or models.json in ${userPiFolder(process.env)}. Mend it.`);
    return reason !== "provider_not_found";
  }

  /** The selectors that match no model of Pi's, and the ids of all its models, with or without a key. */
  async lookUp(selectors: string[]): Promise<{ unknown: string[]; ids: string[] }> {
    const script = ["--input-type=module", "--eval", LOOK_UP, pathToFileURL(piFile("index.js")).href];
    return JSON.parse((await this.#ask([...script, JSON.stringify(selectors)], {})).stdout);
  }

  /** `args` are Node's. Workers that are set up alike share one run. */
  #ask(args: string[], env: Environment) {
    const key = JSON.stringify([args, env]);
    const answer = this.#answers.get(key) ?? this.#run(args, env);
    this.#answers.set(key, answer);
    return answer;
  }

  async #run(args: string[], own: Environment): Promise<{ stdout: string; stderr: string }> {
    const scratch = mkdtempSync(join(tmpdir(), "orchestrator-doctor-"));
    try {
      for (const name of BORROWED) {
        const original = resolve(userPiFolder(process.env), name);
        if (existsSync(original)) symlinkSync(original, join(scratch, name));
      }
      const env = { ...process.env, ...own, PI_CODING_AGENT_DIR: scratch, PI_OFFLINE: "1", FORCE_COLOR: "0" };
      const options = { cwd: scratch, env, timeout: DEADLINE_MS, killSignal: "SIGKILL" } as const;
      return await new Promise((done, fail) => {
        execFile(this.#node, args, options, (error, stdout, stderr) => {
          // `auth check` also answers through its exit status.
          if (!error || stdout !== "") return done({ stdout, stderr });
          const why = error.killed
            ? `no answer in ${DEADLINE_MS / 1000} s`
            : excerpt(stderr, 500) || `exit ${error.code}`;
          fail(new Failure(`Pi did not start (${why}).`));
        }).stdin?.end();
      });
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }
}
