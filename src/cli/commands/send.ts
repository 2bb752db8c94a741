import { frameTooLong } from "../../protocol/peer.ts";
import { MAX_FRAME_BYTES } from "../../protocol/version.ts";
import { badInput } from "../../system/failure.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { print, printJson, say } from "../output.ts";
import { awaitReplies, timeoutMs, type WaitOptions } from "../replies.ts";

interface Options extends WaitOptions {
  wait?: boolean;
  steer?: boolean;
  fresh?: boolean;
  id?: string;
}

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_FRAME_BYTES) throw badInput(frameTooLong(MAX_FRAME_BYTES));
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw badInput("The text on stdin is not UTF-8. Nothing was sent.");
  }
}

export const run: Run<Options> = ({ folder, args: [recipients = "", ...words], options }) =>
  withFleet(folder, async (client) => {
    const { steer, fresh, id: key, json } = options;
    const waits = timeoutMs(options) !== undefined || options.wait || options.chain;
    if (key !== undefined && (key === "" || key.length > 200)) throw badInput("--id takes from 1 to 200 characters.");
    if (words.length === 0) throw badInput("Give the text after the worker, or - to read it from stdin.");
    const text = words.length === 1 && words[0] === "-" ? await readStdin() : words.join(" ");
    const to = recipients.split(",").flatMap((name) => name.trim() || []);
    if (to.length === 0) throw badInput("Name a worker, several with commas between, or @all.");
    const { messages, notices } = await client.call("send", { to, text, key, steer, fresh });
    const several = to.length > 1 || to[0] === "@all";
    const ids = messages.map(({ id }) => id);
    if (waits) return awaitReplies(client, ids, options, several);
    if (json) printJson(several ? messages : messages[0]);
    else print(ids.join("\n"));
    for (const notice of notices) say(`It waits in the queue, since ${notice}`);
    return undefined;
  });
