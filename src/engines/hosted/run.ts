// The process in a hosted lane's pane, and behind `chat`.
import { once } from "node:events";
import { writeSync } from "node:fs";
import { text } from "node:stream/consumers";
import { Code, isFailure, messageOf } from "../../system/failure.ts";
import { OUTCOME_FD } from "../engine.ts";
import { Link } from "../link.ts";
import { askOnTerminal } from "../terminal.ts";
import { type HostedEngine, HostedLane } from "./lane.ts";
import { deliver, readMailbox, startLanes } from "./main-agent.ts";
import type { HostedSettings } from "./settings.ts";

async function answerOnce(lane: HostedLane): Promise<void> {
  const ask = askOnTerminal((id, approved) => lane.toolbox.approvals.decide(id, approved));
  lane.on("activity", () => ask(lane.activity.approvals[0]));
  const prompt = await text(process.stdin);
  const ended = once(lane, "ended");
  deliver(lane, "once", prompt);
  const [{ outcome }, stored] = await ended;
  writeSync(OUTCOME_FD, JSON.stringify(outcome));
  process.once("exit", () => lane.storage.warnIfBehind());
  // Its usage is on record once this is.
  await lane.close(0, stored);
}

function actAsMain(lane: HostedLane): void {
  for (const work of [startLanes(lane), readMailbox(lane)])
    work.catch((error) => lane.emit("notice", messageOf(error)));
}

export async function runHosted<Settings extends HostedSettings>(engine: HostedEngine<Settings>): Promise<void> {
  // Node's warnings would be written over the screen.
  process.removeAllListeners("warning");
  const link = new Link<Settings>();
  const hello = await link.hello();
  let lane: HostedLane<Settings> | undefined;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => void lane?.close(link.chat?.once ? 1 : 0));
  try {
    lane = new HostedLane(link, hello, engine);
    await lane.open(hello.transcript);
  } catch (error) {
    process.once("exit", () => console.error(messageOf(error)));
    const hopeless = isFailure(error);
    if (hopeless) await link.request("lane.cannotStart", { reason: messageOf(error) });
    const code = hopeless ? Code.badInput : Code.failed;
    return lane ? lane.close(code) : process.exit(code);
  }
  if (link.chat) await (link.chat.once ? answerOnce(lane) : actAsMain(lane));
}
