import { join } from "node:path";
import { afterAll, beforeEach, onTestFinished } from "vitest";
import { untilEnded } from "../../src/system/processes.ts";
import { shellQuote } from "../../src/system/text.ts";
import { contains } from "../rig/command.ts";
import { Fleet, type FleetOptions, type FleetSpec } from "../rig/fleet.ts";
import { echo, gate, type ModelRequest, poll } from "../rig/index.ts";
import { builtCli, userNode } from "../rig/paths.ts";

/** One project for a whole file. Each test starts with the echoing model and no recorded request. */
export async function sharedFleet(spec: FleetSpec, options?: FleetOptions): Promise<Fleet> {
  const fleet = await Fleet.create(spec, options);
  beforeEach(() => {
    fleet.server.script = echo;
    fleet.server.requests.length = 0;
  });
  afterAll(() => fleet.close());
  return fleet;
}

/** The id of the lane that made a request. */
export const laneOf = ({ system }: ModelRequest) => /You are ([\w.-]+)[^\n]* one lane of/.exec(system)?.[1];

/** What the model has been told by people and lanes, oldest first. */
export const promptsIn = ({ messages }: ModelRequest) =>
  messages.filter(({ role }) => role === "user").map(({ text }) => text);

export const handTo = (claw: string, message: string, fresh?: boolean) => ({
  name: "message_clawa",
  args: { claw, message, fresh },
});

/** Sends over the socket, and gives the message's id. */
export async function post(fleet: Fleet, worker: string, text: string) {
  return (await fleet.client.call("send", { to: [worker], text })).messages[0].id;
}

export const ended = async (fleet: Fleet, id: string) => (await fleet.client.call("wait", { id })).message;

export const ask = async (fleet: Fleet, worker: string, text: string) => ended(fleet, await post(fleet, worker, text));

/** The request that a new prompt makes, once it has been answered. */
export async function requestFor(fleet: Fleet, worker: string, text: string) {
  const { state, error } = await ask(fleet, worker, text);
  if (state !== "done") throw new Error(`The message to ${worker} is ${state}: ${error}`);
  return fleet.server.request(({ last }) => last.text === text);
}

/** Starts a turn that lasts until `release` is called or the test ends. Other prompts are echoed. */
export async function occupy(fleet: Fleet, worker: string, text = "a long job") {
  const held = gate();
  onTestFinished(held.open);
  fleet.server.script = (request) => (request.last.text === text ? held.hold("finished") : echo(request));
  const id = await post(fleet, worker, text);
  return { id, request: await fleet.server.request(text), release: held.open };
}

/** Has the lane's model run a command, and gives its output. */
export async function runInShell(fleet: Fleet, worker: string, command: string) {
  fleet.server.script = ({ last }) =>
    last.role === "tool" ? last.text : { tools: [{ name: "bash", args: { command } }] };
  const { reply } = await ask(fleet, worker, "run it");
  fleet.server.script = echo;
  return reply?.trim();
}

let terminals = 0;

/** A person's terminal: a tmux server of the test's own that runs one `orchestrator` command. */
export async function inTerminal(fleet: Fleet, args: string[], { columns = 120, rows = 30, insideTmux = false } = {}) {
  const socket = join(fleet.home, `terminal-${terminals++}`);
  const tmux = (...words: string[]) => fleet.exec("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...words]).ok();
  const command = [userNode, builtCli, ...args].map(shellQuote).join(" ");
  const script = `${insideTmux ? "" : "unset TMUX TMUX_PANE; "}${command}; echo "exit $?"; exec cat`;
  await tmux("new-session", "-d", "-x", String(columns), "-y", String(rows), "sh", "-c", script);
  const pid = Number(await tmux("display-message", "-p", "#{pid}"));
  const close = async () => {
    const server = fleet.processes().filter((found) => found.pid === pid || found.parent === pid);
    if (server.length > 0) await tmux("kill-server");
    await untilEnded(server, 10_000);
  };
  onTestFinished(close);
  return {
    tmux,
    close,
    press: (...keys: string[]) => tmux("send-keys", ...keys),
    async until(wanted: string | RegExp) {
      let screen = "";
      await poll(
        () => `${wanted} in the terminal:\n${screen}`,
        async () => {
          screen = await tmux("capture-pane", "-p", "-J");
          return contains(screen, wanted);
        },
      );
      return screen;
    },
  };
}
