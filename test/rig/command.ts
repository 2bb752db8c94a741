import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { withDeadline } from "./waiting.ts";

export type Env = Record<string, string | undefined>;

export interface CommandOptions {
  /** All of stdin. */
  input?: string | Uint8Array;
  /** `undefined` unsets a name. */
  env?: Env;
  cwd?: string;
}

export interface Result {
  /** `null` after a signal. */
  code: number | null;
  stdout: string;
  stderr: string;
}

/** A program that has been started, with what it has printed so far. */
export class Command {
  readonly child: ChildProcessWithoutNullStreams;
  readonly result: Promise<Result>;
  stdout = "";
  stderr = "";
  readonly #changes = new EventEmitter();
  #ended = false;

  /** `env` is the program's whole environment. */
  constructor(program: string, args: string[], { input, env, cwd }: CommandOptions) {
    this.child = spawn(program, args, { env, cwd });
    // A command may end without reading its input.
    this.child.stdin.on("error", () => {}).end(input);
    for (const name of ["stdout", "stderr"] as const) {
      this.child[name].setEncoding("utf8").on("data", (text) => {
        this[name] += text;
        this.#changes.emit("change");
      });
    }
    this.result = once(this.child, "close").then(([code]) => {
      this.#ended = true;
      this.#changes.emit("change");
      return { code, stdout: this.stdout, stderr: this.stderr };
    });
  }

  /** Resolves once stdout or stderr has shown the text, and rejects if the command ends without it. */
  untilOutput(wanted: string | RegExp): Promise<void> {
    const awaited = () => `the output ${wanted}. So far:\n${this.stdout}${this.stderr}`;
    return withDeadline(awaited, async (signal) => {
      while (!contains(this.stdout, wanted) && !contains(this.stderr, wanted)) {
        if (this.#ended) throw new Error(`The command ended before ${awaited()}`);
        await once(this.#changes, "change", { signal });
      }
    });
  }

  kill(signal: NodeJS.Signals = "SIGTERM"): Promise<Result> {
    this.child.kill(signal);
    return this.result;
  }

  /** Its stdout. Rejects, with all its output, unless it exits 0. */
  async ok(): Promise<string> {
    const { code, stdout, stderr } = await this.result;
    if (code === 0) return stdout;
    throw new Error(`Exit ${code} from ${this.child.spawnargs.join(" ").slice(0, 300)}\n${stdout}${stderr}`);
  }
}

export const contains = (text: string, wanted: string | RegExp): boolean =>
  typeof wanted === "string" ? text.includes(wanted) : wanted.test(text);
