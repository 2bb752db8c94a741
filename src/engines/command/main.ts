// The process in the pane of a `command` lane. The program gets the terminal, and this stays behind it to speak for it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as pause } from "node:timers/promises";
import { Code, errnoOf, messageOf } from "../../system/failure.ts";
import { idleActivity } from "../activity.ts";
import { Link } from "../link.ts";
import { takeTmux } from "../own-tmux.ts";
import { Storage } from "../storage.ts";
import type { CommandSettings } from "./settings.ts";
import { Typist } from "./typist.ts";

/** A program that ends sooner has failed to start, and `up` says so. */
const STARTED_MS = 500;
/** As long as the supervisor gives a process between TERM and KILL. */
const GRACE_MS = 2000;

/** Resolves once the program runs. From then on its end is this process's, with the status that a shell would give. */
async function launch([program = "", ...args]: string[]): Promise<void> {
  // These keys reach the whole pane, and are meant for the program.
  for (const name of ["SIGINT", "SIGQUIT"]) process.on(name, () => {});
  // The program gets its own TERM. Leaving before it would hang its terminal up while it tidies.
  process.on("SIGTERM", () => setTimeout(() => process.exit(128 + constants.signals.SIGTERM), GRACE_MS));
  const child = spawn(program, args, { stdio: "inherit" });
  child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
  await once(child, "spawn");
}

function whyNotStarted([program]: string[], error: unknown): string {
  const name = `The command ${JSON.stringify(program)}`;
  if (errnoOf(error) === "EACCES")
    return `${name} is not executable. Run chmod +x on it, or name its interpreter first.`;
  if (errnoOf(error) !== "ENOENT") return `${name} could not be started: ${messageOf(error)}`;
  return (
    `${name} was not found. Install it, or give its path: folders that agents can write to are left out of PATH. ` +
    "No shell reads `command`: each argument is an item."
  );
}

async function main(): Promise<void> {
  const tmux = takeTmux();
  const link = new Link<CommandSettings>();
  link.handlers = { ping: () => null, maySleep: () => false };
  const { settings, transcript } = await link.hello();
  const activity = idleActivity();
  const show = (cannotStore: string | null) => link.showActivity(Object.assign(activity, { cannotStore }));
  const typist = new Typist(link, tmux, settings, new Storage(settings.folder, { show, impatient: false }));
  try {
    await launch(settings.command);
  } catch (error) {
    await link.request("lane.cannotStart", { reason: whyNotStarted(settings.command, error) });
    process.exit(Code.badInput);
  }
  await pause(STARTED_MS);
  const ready = () => void link.request("lane.ready", { transcript, activity });
  link.handlers.reconnected = ready;
  link.handlers.assign = ({ deliveries }) => typist.assign(deliveries);
  ready();
}

void main();
