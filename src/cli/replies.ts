// Waiting for messages, as `send --wait` and `wait` do.

import type { Client } from "../protocol/client.ts";
import type { Message, Waited } from "../protocol/methods.ts";
import { LONGEST_TIMER_MS } from "../system/calendar.ts";
import { badInput, Code } from "../system/failure.ts";
import { paint, print, printJson, printPainted, say } from "./output.ts";

export interface WaitOptions {
  chain?: boolean;
  timeout?: string;
  json?: boolean;
}

export function timeoutMs({ timeout }: WaitOptions): number | undefined {
  if (timeout === undefined) return undefined;
  const seconds = Number(timeout);
  if (timeout.trim() === "" || !(seconds >= 0))
    throw badInput(`--timeout takes seconds, such as 90, not "${timeout}".`);
  return Math.min(seconds * 1000, LONGEST_TIMER_MS);
}

/** Why a message is not a whole reply, if it is not. */
function shortfall({ id, to, state, error, cutOffBy }: Message): string | undefined {
  if (state === "failed") return `Message ${id} to ${to} failed: ${error}`;
  if (state === "cancelled") return `Message ${id} to ${to} was cancelled. ${error}`;
  return cutOffBy ? `The reply of ${to} to message ${id} was cut off by ${cutOffBy}.` : undefined;
}

function printReply({ message, conclusion }: Waited, headed: boolean): void {
  if (headed && message.reply !== null) printPainted(paint(`── ${message.to}`, "bold"));
  if (message.reply !== null) print(message.reply);
  if (conclusion !== null) print(`\n${conclusion}`);
}

/** Prints replies in the order of `ids`, each as soon as those before it are in. `several` makes the JSON an array. */
export async function awaitReplies(
  client: Client,
  ids: string[],
  options: WaitOptions,
  several: boolean,
): Promise<Code | undefined> {
  const { chain, json } = options;
  // No obstacle is ever the empty text, so these come back at once. An unknown id fails before anything is printed.
  const latest = await Promise.all(ids.map((id) => client.call("wait", { id, chain, obstacle: "" })));
  const follow = async (first: Waited, index: number) => {
    let told: string | null = null;
    for (let waited = first; !waited.ended; latest[index] = waited) {
      const { obstacle, message } = waited;
      if (obstacle && obstacle !== told) say(`Waiting, since ${obstacle}`);
      told = obstacle;
      waited = await client.call("wait", { id: message.id, chain, obstacle });
    }
  };
  const following = latest.map(follow);
  // They are awaited in turn below, and those still open at a timeout end with the connection.
  for (const one of following) one.catch(() => {});

  const limit = timeoutMs(options);
  const timeUp = new Promise<void>((resolve) => limit !== undefined && setTimeout(resolve, limit).unref());
  let code: Code | undefined;
  for (const [index, one] of following.entries()) {
    await Promise.race([one, timeUp]);
    const waited = latest[index] as Waited;
    const { id, to } = waited.message;
    if (!json && (waited.ended || waited.message.reply !== null)) printReply(waited, several);
    const problems = [waited.message, ...waited.unfinished].flatMap((message) => shortfall(message) ?? []);
    if (waited.message.cached && !json) say(`The reply of ${to} came from the response cache.`);
    for (const problem of problems) say(problem);
    if (problems.length > 0) code ??= Code.failed;
    if (waited.ended) continue;
    say(`Timed out waiting for ${to}. The work goes on: orchestrator wait ${id}${chain ? " --chain" : ""}`);
    code = Code.timedOut;
  }
  const values = latest.map(({ message, conclusion }) => (chain ? { ...message, conclusion } : message));
  if (json) printJson(several ? values : values[0]);
  return code;
}
