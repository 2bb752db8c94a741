import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { readAddress } from "../../src/protocol/address.ts";
import { identify } from "../../src/system/processes.ts";
import { echo, type Fleet, gate, type ModelRequest, poll, type Reply } from "../rig/index.ts";

export const alive = (pid) => identify(pid) !== undefined;

export const untilDead = (...pids) =>
  poll(
    () => `the end of ${pids.filter(alive)}`,
    () => !pids.some(alive),
  );

/** Sends without waiting, and gives the message's id. */
export const send = async (fleet: Fleet, ...args: string[]): Promise<string> => (await fleet.json("send", ...args)).id;

export const ask = async (fleet: Fleet, worker, text) => (await fleet.ok("send", worker, text, "--wait")).trim();

export const replyTo = async (fleet: Fleet, id) => (await fleet.ok("wait", id)).trim();

export const prompts = ({ messages }: ModelRequest) =>
  messages.filter(({ role }) => role === "user").map(({ text }) => text);

export const lastRequest = (fleet: Fleet) => fleet.server.requests.at(-1) as ModelRequest;

/** The model's nth request, counted from 1. */
export const nthRequest = (fleet: Fleet, n) =>
  fleet.server.request((request) => request === fleet.server.requests[n - 1]);

/** The texts of the messages in each of the lane's conversations. */
export const delivered = (fleet: Fleet, worker) =>
  fleet
    .transcripts(worker)
    .map((entries) => entries.filter(({ customType }) => customType === "message").map(({ content }) => content));

export function transcriptFile(fleet: Fleet, worker) {
  const folder = join(fleet.root, ".pi", "clawas", "lanes", worker, "sessions");
  const files = readdirSync(folder).map((name) => join(folder, name));
  return files.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)[0];
}

export const pids = async (fleet: Fleet) =>
  Object.fromEntries((await fleet.status()).workers.map(({ id, pid }) => [id, pid]));

export const supervisorPid = async (fleet: Fleet) => (await fleet.status()).supervisor.pid;

export const keeperPid = (fleet: Fleet) => readAddress(fleet.root)?.keeper.pid as number;

export const tmuxPid = async (fleet: Fleet) => Number(await fleet.tmux("display", "-p", "#{pid}"));

export async function kill(...targets) {
  for (const pid of targets) process.kill(pid, "SIGKILL");
  await untilDead(...targets);
}

export async function killLane(fleet: Fleet, worker) {
  const { pid } = await fleet.worker(worker);
  await kill(pid);
  return pid;
}

/** The lane's status once another process than `pid` is idle in it. */
export const untilReplaced = (fleet: Fleet, worker, pid) =>
  fleet.until(worker, (now) => now.state === "idle" && now.pid !== pid);

/** The model gives these replies in turn, and echoes after that. A promise holds its reply back. */
export function scriptReplies(fleet: Fleet, ...replies: (Reply | Promise<Reply>)[]) {
  fleet.server.script = (request) => replies.shift() ?? echo(request);
}

export const NEVER: Reply = { stall: "silent" };

export const bash = (command): Reply => ({ tools: [{ name: "bash", args: { command } }] });

/** Sends a message and resolves once the model has it. Its reply, "finished", comes after `finish`. */
export async function startTurn(fleet: Fleet, worker, text = "the long task") {
  const held = gate();
  fleet.server.script = (request) => (request.last.text === text ? held.hold("finished") : echo(request));
  const id = await send(fleet, worker, text);
  return { id, request: await fleet.server.request(text), finish: held.open };
}

/** Writes a Pi extension whose body sees `pi` and `fs`, and gives its path. */
export const writeExtension = (fleet: Fleet, body) =>
  fleet.write("extension.js", `import fs from "node:fs";\nexport default function (pi) {\n${body}\n}\n`);

export async function enter(fleet: Fleet, worker, text) {
  await fleet.type(worker, text);
  await fleet.untilScreen(worker, text);
  await fleet.press(worker, "Enter");
}
