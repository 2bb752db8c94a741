import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { onTestFinished } from "vitest";
import type { Fleet, ModelRequest } from "../rig/index.ts";

/** Each is also the name of a provider that `bothWires` points at the model server. */
export const WIRES = ["openai", "anthropic"];

export const bothWires = ({ apiBase, origin }) => ({
  openai: { apiBase, apiKey: "openai-key" },
  anthropic: { apiBase: origin, apiKey: "anthropic-key" },
});

export const maxTokensOf = ({ body }: ModelRequest) => body.max_completion_tokens ?? body.max_tokens;

/** The models that were asked since the last call, in order. */
export const takeModels = (fleet: Fleet) => fleet.server.requests.splice(0).map(({ model }) => model);

export const bash = (command) => ({ tools: [{ name: "bash", args: { command } }] });

/** A tool call that leaves a line in a file each time it runs. */
export const tally = (file) => bash(`echo ran >> ${file}`);

export function timesRun(fleet: Fleet, file) {
  const path = resolve(fleet.root, file);
  return existsSync(path) ? readFileSync(path, "utf8").split("\n").length - 1 : 0;
}

/** Sends a message and gives it once it has ended. `options` are those of the socket's `send`. */
export async function askWith(fleet: Fleet, worker, text, options) {
  const { messages } = await fleet.client.call("send", { to: [worker], text, ...options });
  return (await fleet.client.call("wait", { id: messages[0].id })).message;
}

export const askAfresh = (fleet: Fleet, worker, text) => askWith(fleet, worker, text, { fresh: true });

/** Types a prompt in the pane, and does not wait for its turn. */
export async function enter(fleet: Fleet, worker, text) {
  await fleet.type(worker, text);
  await fleet.untilScreen(worker, text);
  await fleet.press(worker, "Enter");
}

/** Types a prompt in the pane, and gives the event of its turn's end. */
export async function askInPane(fleet: Fleet, worker, text) {
  const after = await fleet.cursor();
  await enter(fleet, worker, text);
  return fleet.event((event) => event.type === "typed" && event.worker === worker, after);
}

/** A PNG of one pixel. */
export const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==",
  "base64",
);

/** Listens on loopback until the test ends, and gives the origin. */
export async function listen(server) {
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}
