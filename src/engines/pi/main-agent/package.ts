// The extension that Pi loads from this package. It imports only Pi's types, or Pi would be loaded a second time.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { LANE_MARKER } from "../../../protocol/address.ts";
import { messageOf } from "../../../system/failure.ts";
import { printable } from "../../../system/text.ts";
import { isOurAgent } from "../../link.ts";
import { COMMANDS } from "./commands.ts";
import { Guest } from "./guest.ts";
import { REPORTS_COMMAND } from "./waiting-inbox.ts";

/** /reload may load this module again, and the mailbox must not change hands over it. */
const GUEST = Symbol.for("orchestrator.guest");
const kept = globalThis as { [GUEST]?: Guest };

/** Until the fleet's own commands replace these. Else Pi would send them to the model as text. */
function answerCommandsWith(api: ExtensionAPI, advice: string): void {
  for (const [name, { description }] of Object.entries({ ...COMMANDS, reports: REPORTS_COMMAND })) {
    api.registerCommand(name, { description, handler: async (_, context) => context.ui.notify(advice, "warning") });
  }
}

function explain(api: ExtensionAPI, { ui, hasUI }: ExtensionContext, error: unknown): void {
  const advice = printable(`The fleet is not running here. ${messageOf(error)} Then /reload.`);
  if (hasUI) ui.notify(advice, "warning");
  else console.error(advice);
  answerCommandsWith(api, advice);
}

/** Global settings load us in any folder, a stranger's clone too. Pi tells what loaded us only through our commands. */
function wasLoadedForThisProject(api: ExtensionAPI): boolean {
  answerCommandsWith(api, "The fleet is starting.");
  const ours = api.getCommands().filter(({ description }) => description === COMMANDS.claw?.description);
  return ours.some(({ sourceInfo }) => sourceInfo.scope !== "user");
}

export default function orchestrator(api: ExtensionAPI): void {
  if (isOurAgent() || process.env[LANE_MARKER]) return;
  api.on("session_start", async ({ reason }, context) => {
    try {
      // A fleet that the person took down is not brought back by a mere /new.
      if (!kept[GUEST] || (kept[GUEST].link.closed.aborted && reason === "reload")) {
        kept[GUEST] = await Guest.join(context, wasLoadedForThisProject(api));
      }
      kept[GUEST].enter(api, context);
    } catch (error) {
      explain(api, context, error);
    }
  });
  api.on("session_shutdown", ({ reason }) => {
    if (reason === "quit") kept[GUEST]?.link.close("The main agent has left.");
  });
}
