import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Client } from "../../../protocol/client.ts";
import { bundlePath } from "../../../system/build.ts";
import { Failure, messageOf } from "../../../system/failure.ts";

/** In a process of its own, so that a turn that runs here goes on meanwhile. Gives what went wrong, if anything. */
async function attach(root: string, worker: string): Promise<string> {
  const argv = [bundlePath("cli.cjs"), "-C", root, "attach", worker];
  const child = spawn(process.execPath, argv, { stdio: ["inherit", "inherit", "pipe"] });
  const [complaint, [status]] = await Promise.all([text(child.stderr), once(child, "exit")]);
  return status === 0 ? "" : complaint.trim();
}

/** Hands the terminal to a lane, which is started if need be, until the person detaches. */
export async function jump(client: Client, ui: ExtensionUIContext, worker: string): Promise<void> {
  const { workers } = await client.call("status", {});
  if (workers.find(({ id }) => id === worker)?.state === "stopped") await client.call("up", { workers: [worker] });
  const problem = await ui.custom<string>(async (tui, _theme, _keys, done) => {
    tui.stop();
    const outcome = await attach(client.root, worker).catch(messageOf);
    tui.start();
    tui.requestRender(true);
    done(outcome);
    return { render: () => [], invalidate() {} };
  });
  if (problem) throw new Failure(problem);
}
