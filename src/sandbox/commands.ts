// Runs an agent's shell commands, and keeps track of what they leave running.

import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import type { Environment } from "../manifest/types.ts";
import { LONGEST_TIMER_MS } from "../system/calendar.ts";
import { endFamily, hasFamily } from "../system/process-tree.ts";
import type { Confinement } from "./confinement.ts";
import type { Launch } from "./launch.ts";
import { findProgram } from "./programs.ts";

const JOB_MARKER = "ORCHESTRATOR_JOB";
const KEPT_OUTPUT = 4000;

/**
 * $0 is the shell for the command, which comes on stdin since an argument may hold only 128 KB. $1 marks the end of
 * its output, before its status: with a control character in front, since `env` and `ps` print $1 too. `cat` is there
 * because /dev/stderr can't be opened on Node's pipes, which are sockets. The trap is for scripts that end with `kill 0`.
 */
const RUN = `trap '' TERM; { (trap - TERM; exec "$0" -c 'eval "$(cat)"'); printf '\\036%s%03d' "$1" $?; } 2>&1 | cat`;
/** When the first process of a namespace ends, so do all the others. */
const OUTLAST = `while set -- /proc/[0-9]*; [ $# -gt 1 ]; do sleep 1; done`;

export function start({ argv: [program = "", ...args], env, fds }: Launch, cwd: string): ChildProcess {
  try {
    return spawn(program, args, { cwd, env, detached: true, stdio: ["pipe", "pipe", "pipe", ...fds] });
  } finally {
    for (const fd of fds) closeSync(fd);
  }
}

export interface CommandOptions {
  env: Environment;
  timeoutSeconds: number;
  signal: AbortSignal | undefined;
  onOutput(data: Buffer): void;
}

export interface Job {
  id: number;
  command: string;
  /** The end of what it has printed since its command returned. */
  output: string;
  isRunning(): boolean;
  stop(): Promise<void>;
}

export class Commands {
  readonly #confinement: Confinement;
  readonly #undone: (refusal: string) => void;
  readonly #jobs = new Map<number, Job>();
  #count = 0;

  /** `undone` is told of what a job had planted, when that job ends. */
  constructor(confinement: Confinement, undone: (refusal: string) => void) {
    this.#confinement = confinement;
    this.#undone = undone;
  }

  /** Resolves when the command returns. What it has put in the background goes on, as a job. */
  async run(
    command: string,
    options: CommandOptions,
  ): Promise<{ status: number | "timeout" | "aborted"; undone: string[] }> {
    if (options.signal?.aborted) return { status: "aborted", undone: [] };
    const mark = randomUUID();
    const script = this.#confinement.sandboxed && process.platform === "linux" ? `${RUN}\n${OUTLAST}` : RUN;
    const shell = findProgram("bash", process.env.PATH) ?? "/bin/sh";
    const launch = this.#confinement.launch(["/bin/sh", "-c", script, shell, mark], {
      ...options.env,
      [JOB_MARKER]: mark,
    });
    const child = start(launch, this.#confinement.workspace);
    child.stdin?.on("error", () => {}).end(command);
    const closed = new Promise<number>((resolve, reject) =>
      child.once("close", (code) => resolve(code ?? 137)).once("error", reject),
    );
    const job = this.#track(command, child, launch, `${JOB_MARKER}=${mark}`, closed);

    const returned = readUntil(`\x1e${mark}`, child, options.onOutput, (later) => {
      job.output = (job.output + later).slice(-KEPT_OUTPUT);
    });
    const done = new AbortController();
    const aborted = AbortSignal.any([done.signal, ...(options.signal ? [options.signal] : [])]);
    const timeUp = pause(Math.min(options.timeoutSeconds * 1000, LONGEST_TIMER_MS), "timeout" as const, {
      signal: aborted,
    });
    const status = await Promise.race([returned, closed, timeUp.catch(() => "aborted" as const)]).finally(() =>
      done.abort(),
    );
    if (typeof status === "string") await job.stop();
    this.#jobs.set(job.id, job);
    return { status, undone: launch.check() };
  }

  async jobs(): Promise<Job[]> {
    // A command that left nothing behind takes a moment to be gone.
    if (this.#jobs.size > 0) await pause(50);
    for (const job of this.#jobs.values()) if (!job.isRunning()) this.#jobs.delete(job.id);
    return [...this.#jobs.values()];
  }

  /** Ends every job. */
  async stopAll(): Promise<void> {
    await Promise.all([...this.#jobs.values()].map((job) => job.stop()));
  }

  #track(command: string, child: ChildProcess, launch: Launch, marker: string, closed: Promise<unknown>): Job {
    const open = () => child.exitCode === null && child.signalCode === null;
    const job: Job = {
      id: ++this.#count,
      command,
      output: "",
      isRunning: () => open() || (!launch.contained && hasFamily(marker)),
      async stop() {
        if (!launch.contained) return endFamily(null, marker);
        child.kill("SIGKILL");
        await closed;
      },
    };
    const ended = () =>
      setImmediate(() => {
        for (const refusal of launch.check()) this.#undone(refusal);
        if (!job.isRunning()) this.#jobs.delete(job.id);
      });
    closed.then(ended, () => {});
    return job;
  }
}

/** Passes output on until `mark`, and resolves with the status that follows it. What comes later goes to `onLater`. */
function readUntil(
  mark: string,
  child: ChildProcess,
  onOutput: (data: Buffer) => void,
  onLater: (text: string) => void,
) {
  return new Promise<number>((resolve) => {
    let held: Buffer | undefined = Buffer.alloc(0);
    // The sandbox's own complaints.
    child.stderr?.on("data", (data: Buffer) => held && onOutput(data));
    child.stdout?.on("end", () => held?.length && onOutput(held));
    child.stdout?.on("data", (data: Buffer) => {
      if (!held) return onLater(data.toString());
      const all: Buffer = Buffer.concat([held, data]);
      const at = all.indexOf(mark);
      const end = at + mark.length + 3;
      // The mark may be split between two reads.
      const certain = at >= 0 ? at : all.length - startOfMark(all, mark);
      if (certain > 0) onOutput(all.subarray(0, certain));
      held = all.subarray(certain);
      if (at < 0 || all.length < end) return;
      held = undefined;
      onLater(all.subarray(end).toString());
      resolve(Number(all.subarray(end - 3, end).toString()));
    });
  });
}

/** How many bytes at the end of `data` could be the start of `mark`. */
function startOfMark(data: Buffer, mark: string): number {
  const tail = data.subarray(-mark.length).toString("latin1");
  let length = tail.length;
  while (!mark.startsWith(tail.slice(tail.length - length))) length--;
  return length;
}
