// The process in a lane's pane: Pi's own TUI, put together through its SDK, with our extension inside.
import { messageOf } from "../../../system/failure.ts";
import { Link } from "../../link.ts";
import type { PiSettings } from "../settings.ts";
import { Lane } from "./lane.ts";
import { loadPi } from "./pi.ts";

process.title = "pi";
process.env.PI_CODING_AGENT = "true";
process.env.AI_AGENT = "pi";
// Node's warnings would be written over the TUI.
process.removeAllListeners("warning");
// No shell stands behind this process to bring it back from Ctrl-Z.
process.on("SIGTSTP", () => process.kill(process.pid, "SIGCONT"));

const link = new Link<PiSettings>();
const [pi, hello] = await Promise.all([loadPi(), link.hello()]);
const lane = new Lane(pi, link, hello);
const runtime = await lane.open().catch(async (error: unknown) => {
  console.error(messageOf(error));
  await link.request("lane.cannotStart", { reason: messageOf(error) });
  process.exit(1);
});

pi.initTheme(runtime.services.settingsManager.getTheme(), false);
const tui = new pi.InteractiveMode(runtime, { startupDiagnostics: [...runtime.diagnostics] });
// Pi would open with warnings that it can't download fd and ripgrep. Offline is our choice, not the person's.
Object.assign(tui, { showManagedToolStatus() {} });
await tui.init();
lane.start();
await tui.run();
