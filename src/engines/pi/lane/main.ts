// The process in a lane's pane, and behind `chat`: Pi's own TUI, put together through its SDK, with our extension.
import { writeSync } from "node:fs";
import { text } from "node:stream/consumers";
import type { AgentSessionRuntime } from "@earendil-works/pi-coding-agent";
import type { Outcome } from "../../../protocol/lane-methods.ts";
import { Code, messageOf } from "../../../system/failure.ts";
import { OUTCOME_FD } from "../../engine.ts";
import { Link } from "../../link.ts";
import type { PiSettings } from "../settings.ts";
import { Lane } from "./lane.ts";
import { loadPi } from "./pi.ts";

process.title = "pi";
// Node's warnings would be written over the TUI.
process.removeAllListeners("warning");

const link = new Link<PiSettings>();
process.env.PI_CODING_AGENT = "true";
process.env.AI_AGENT = "pi";
const [pi, hello] = await Promise.all([loadPi(), link.hello()]);
const lane = new Lane(pi, link, hello);

async function runTui(runtime: AgentSessionRuntime): Promise<void> {
  // No shell stands behind a lane to bring it back from Ctrl-Z.
  if (!link.chat) process.on("SIGTSTP", () => process.kill(process.pid, "SIGCONT"));
  const tui = new pi.InteractiveMode(runtime, { startupDiagnostics: [...runtime.diagnostics] });
  // Pi would open with warnings that it can't download fd and ripgrep. Offline is our choice, not the person's.
  Object.assign(tui, { showManagedToolStatus() {} });
  await tui.init();
  lane.start();
  await tui.run();
}

async function answerOnce(runtime: AgentSessionRuntime): Promise<never> {
  await runtime.session.bindExtensions({ mode: "print" });
  // Pi ends the commands that it started when it aborts.
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => void runtime.dispose().then(() => process.exit(1)));
  lane.start();
  const outcome: Outcome = await lane.ask(await text(process.stdin));
  await runtime.dispose();
  writeSync(OUTCOME_FD, JSON.stringify(outcome));
  process.exit(0);
}

const runtime = await lane.open().catch(async (error: unknown) => {
  console.error(messageOf(error));
  await link.request("lane.cannotStart", { reason: messageOf(error) });
  process.exit(Code.badInput);
});
pi.initTheme(runtime.services.settingsManager.getTheme(), false);
await (link.chat?.once ? answerOnce(runtime) : runTui(runtime));
