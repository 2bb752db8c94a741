import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { CHAT_VARIABLE, OUTCOME_FD } from "../../engines/engine.ts";
import type { Outcome } from "../../protocol/lane-methods.ts";
import type { ChatOptions, PersonResults } from "../../protocol/methods.ts";
import { badInput, Code } from "../../system/failure.ts";
import type { Run } from "../command.ts";
import { flagsOf, type OverrideOptions } from "../flags.ts";
import { withFleet } from "../fleet.ts";
import { print, printJson, say } from "../output.ts";
import { withSupervisor } from "../supervisor-process.ts";
import { canAsk, confirmTrust, textFrom } from "../terminal.ts";

interface Options extends OverrideOptions {
  message?: string;
  trust?: boolean;
  json?: boolean;
}

/** Runs the agent in this terminal, or with a prompt on its stdin. Gives its exit code and what it answered. */
async function runAgent({ argv, env, cwd }: PersonResults["chat"], chat: ChatOptions, prompt: string | undefined) {
  const [program = "", ...args] = argv;
  const child = spawn(program, args, {
    cwd,
    // Only Pi's TUI sets up a proxy by itself.
    env: {
      ...(chat.once && { NODE_USE_ENV_PROXY: "1" }),
      ...process.env,
      ...env,
      [CHAT_VARIABLE]: JSON.stringify(chat),
    },
    stdio: chat.once ? ["pipe", process.stderr, "inherit", "pipe"] : "inherit",
  });
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => child.kill(name));
  child.stdin?.on("error", () => {}).end(prompt);
  const answer = chat.once ? text(child.stdio[OUTCOME_FD] as Readable) : "";
  const [status] = await once(child, "exit");
  return { status: status as number | null, answer: await answer };
}

function printOutcome(outcome: Outcome, json: boolean | undefined): Code | undefined {
  const done = outcome.state === "done" ? outcome : undefined;
  const error = outcome.state === "done" ? null : outcome.error;
  const { reply = null, cutOffBy = null, cached = false } = done ?? {};
  if (json) printJson({ state: outcome.state, reply, cutOffBy, cached, error });
  else if (reply !== null) print(reply);
  if (cached && !json) say("The reply came from the response cache.");
  const shortfall = error ?? (cutOffBy && `The reply was cut off by ${cutOffBy}.`);
  if (shortfall) say(shortfall);
  return shortfall ? Code.failed : undefined;
}

export const run: Run<Options> = async ({ folder, options }) => {
  const flags = flagsOf(options);
  const prompt = options.message === undefined ? undefined : await textFrom([options.message]);
  if (prompt?.trim() === "") throw badInput("The message is empty.");
  if (prompt === undefined && !canAsk()) throw badInput("chat needs a terminal. In a script, use chat -m <text>.");
  const agent = await withFleet(folder, (client) =>
    withSupervisor(client.root, async () => {
      const ask = (trust: boolean | undefined) => client.call("chat", { env: process.env, flags, trust });
      const first = await ask(options.trust);
      return first.askTrust && canAsk() ? ask(await confirmTrust([first.cwd])) : first;
    }),
  );
  for (const notice of agent.notices) say(notice);
  const { status, answer } = await runAgent(
    agent,
    { flags, once: prompt !== undefined, unattended: !canAsk() },
    prompt,
  );
  if (answer) return printOutcome(JSON.parse(answer), options.json);
  if (status === Code.badInput) return status;
  if (prompt !== undefined) say("The agent ended before it had answered.");
  return status === 0 && prompt === undefined ? undefined : Code.failed;
};
