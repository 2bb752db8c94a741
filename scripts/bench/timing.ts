import type { Fleet } from "../../test/rig/fleet.ts";
import { userNode } from "../../test/rig/paths.ts";

let prompts = 0;

export const newPrompt = (): string => `Prompt ${++prompts}.`;

export async function timeOf(act: () => unknown): Promise<number> {
  const start = performance.now();
  await act();
  return performance.now() - start;
}

/** Milliseconds from calling `act` until its prompt has reached the model `count` times. It also waits for `act`. */
export async function timeToModel(fleet: Fleet, act: (prompt: string) => unknown, count = 1): Promise<number> {
  const prompt = newPrompt();
  let seen = 0;
  const arrival = fleet.server.request(({ last }) => last.text.includes(prompt) && ++seen === count);
  const start = performance.now();
  const [{ at }] = await Promise.all([arrival, act(prompt)]);
  return at - start;
}

/** Times the user's Node on an empty file, from spawn to exit. */
export function bareNode(fleet: Fleet): () => Promise<number> {
  const empty = fleet.write("empty.cjs", "");
  return () => timeOf(() => fleet.exec(userNode, [empty]).ok());
}

/** Sends through the socket and waits for the replies. */
export async function ask({ client }: Fleet, to: string[], text: string): Promise<void> {
  const { messages } = await client.call("send", { to, text });
  for (const { id } of messages) {
    const { message } = await client.call("wait", { id });
    if (message.state !== "done") throw new Error(`${message.to} did not answer: ${message.error}`);
  }
}
