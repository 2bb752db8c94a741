import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { bundlePath } from "../system/build.ts";
import { Failure } from "../system/failure.ts";
import { findNode } from "../system/node.ts";
import { excerpt } from "../system/text.ts";
import type { Answer, Jobs } from "./jobs.ts";

/** Runs the wipe program, detached so that Ctrl-C can't stop it half way. Rejects with a `Failure`. */
export async function runWipeJob<Name extends keyof Jobs>(
  name: Name,
  order: Parameters<Jobs[Name]>[0],
): Promise<Awaited<ReturnType<Jobs[Name]>>> {
  const args = ["--disable-warning=ExperimentalWarning", bundlePath("wipe.cjs"), name, JSON.stringify(order)];
  const child = spawn(findNode(), args, { cwd: "/", detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const [output, said, [code, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "exit"),
  ]);
  if (code !== 0) throw new Failure(`The process that handles the state died: ${signal ?? code} ${excerpt(said, 500)}`);
  const answer: Answer = JSON.parse(output);
  if ("error" in answer) throw new Failure(answer.error);
  return answer.result as Awaited<ReturnType<Jobs[Name]>>;
}
