// Starts the maintenance program. It is a process of its own because a command may run on a Node that has no SQLite, and
// because the supervisor must go on answering while a large database is read.
import { execFile } from "node:child_process";
import { bundlePath } from "../system/build.ts";
import { Failure } from "../system/failure.ts";
import { findNode } from "../system/node.ts";
import { excerpt } from "../system/text.ts";
import type { Answer, Jobs } from "./jobs.ts";

export class JobFailure extends Failure {
  /** The fleet's own database is damaged or gone. */
  readonly damaged: boolean;

  constructor({ error, code, damaged }: Extract<Answer, { error: string }>) {
    super(error, code);
    this.damaged = damaged;
  }
}

/** Rejects with a `Failure` for the user. */
export function runJob<Name extends keyof Jobs>(
  name: Name,
  ...args: Parameters<Jobs[Name]>
): Promise<Awaited<ReturnType<Jobs[Name]>>> {
  const argv = ["--disable-warning=ExperimentalWarning", bundlePath("maintenance.cjs"), name, JSON.stringify(args)];
  return new Promise((resolve, reject) => {
    execFile(findNode(), argv, { cwd: "/" }, (error, stdout, stderr) => {
      if (error)
        return reject(
          new Failure(`The maintenance program died: ${error.signal ?? error.code} ${excerpt(stderr, 500)}`),
        );
      const answer: Answer = JSON.parse(stdout);
      if ("error" in answer) reject(new JobFailure(answer));
      else resolve(answer.result as Awaited<ReturnType<Jobs[Name]>>);
    });
  });
}
