// The user's own `!` commands. Pi runs them, and would keep all of their output, on its screen and in a temporary file.
import type { BashOperations, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { printable } from "../../../../system/text.ts";
import { Capture } from "../../../toolbox/capture.ts";
import type { SavedOutput } from "../../../toolbox/saved-output.ts";
import { endOf, throttled } from "../../../toolbox/shell.ts";
import type { Pi } from "../pi.ts";

/** Of the start, and again of the end. Both together are less than what Pi cuts. */
const SHOWN = { maxBytes: 20_000, maxLines: 900 };
const LIVE = { maxBytes: 1000, maxLines: 8 };
const WIDGET = "latest-output";

/** Passes the start of the output on as it comes, and its end when the command has ended. */
function bounded(pi: Pi, shell: BashOperations, saved: SavedOutput, { ui }: ExtensionContext): BashOperations {
  return {
    async exec(command, cwd, { onData, ...options }) {
      const [output, heldBack] = [new Capture(), new Capture()];
      const live = throttled(() => ui.setWidget(WIDGET, printable(endOf(pi, heldBack, LIVE).content).split("\n")));
      const onOutput = (data: Buffer) => {
        output.write(data);
        if (heldBack.size === 0 && !endOf(pi, output, SHOWN).truncated) return onData(data);
        heldBack.write(data);
        live.request();
      };
      try {
        return await shell.exec(command, cwd, { ...options, onData: onOutput });
      } finally {
        live.stop();
        ui.setWidget(WIDGET, undefined);
        const { content, truncated } = endOf(pi, heldBack, SHOWN);
        if (!truncated) onData(heldBack.end(heldBack.size));
        else {
          const { note, file } = saved.saveText(output);
          onData(Buffer.from(`\n[...]\n${content}\n\n[Cut at "[...]". ${note}]`));
          if (file && saved.seenAs(file) !== file) ui.notify(`Outside the lane's sandbox, that file is ${file}`);
        }
      }
    },
  };
}

/** `hidden` is for `!!`, whose output the model is not to see. */
export function boundUserCommands(pi: Pi, api: ExtensionAPI, saved: SavedOutput, hidden: SavedOutput): void {
  // Pi asks no handler after one that answers, so this one is added once the others are there.
  api.on("session_start", () => {
    api.on("user_bash", ({ excludeFromContext }, context) => {
      const shell = pi.createLocalBashOperations({
        shellPath: pi.SettingsManager.inMemory(api.getSettings()).getShellPath(),
      });
      return { operations: bounded(pi, shell, excludeFromContext ? hidden : saved, context) };
    });
  });
}
