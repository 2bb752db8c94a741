import { chmodSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { shellQuote } from "../../src/system/text.ts";
import { type Fleet, poll } from "../rig/index.ts";
import { builtCli, userNode } from "../rig/paths.ts";

/** Each shell with none of the user's settings, and what makes it load the script and show `>` as its prompt. */
const SHELLS = {
  bash: { command: ["bash", "--norc", "--noprofile"], setUp: "source <(orchestrator completion bash); PS1='> '" },
  zsh: { command: ["zsh", "-f"], setUp: "source <(orchestrator completion zsh); PS1='> '; bindkey -e" },
  fish: {
    command: ["fish", "--no-config"],
    setUp:
      "orchestrator completion fish | source; set fish_autosuggestion_enabled 0; function fish_prompt; echo '> '; end",
  },
};

export type Shell = keyof typeof SHELLS;

/** An interactive shell in a terminal. The result types a line, presses Tab, and gives what the line became. */
export async function openShell(fleet: Fleet, shell: Shell): Promise<(line: string) => Promise<string>> {
  const launcher = `#!/bin/sh\nexec ${shellQuote(userNode)} ${shellQuote(builtCli)} "$@"\n`;
  chmodSync(fleet.write(join(fleet.home, "bin", "orchestrator"), launcher), 0o755);
  // Without this folder, fish starts indexing the manual pages in the background.
  fleet.write(join(fleet.home, ".local/share/fish/generated_completions/none"), "");
  const env = { PATH: `${join(fleet.home, "bin")}:${fleet.env.PATH}` };
  const tmux = (...args: string[]) =>
    fleet.exec("tmux", ["-u", "-S", join(fleet.home, "tmux"), "-f", "/dev/null", ...args], { env }).ok();
  const untilLine = (pattern: RegExp) => {
    let screen = "";
    return poll(
      () => `${pattern} in ${shell}:\n${screen}`,
      async () => {
        screen = await tmux("capture-pane", "-p");
        return pattern.exec(screen);
      },
    );
  };

  await tmux("new-session", "-d", "-x", "200", "-y", "100", ...SHELLS[shell].command);
  onTestFinished(() => fleet.killAll());
  await tmux("send-keys", SHELLS[shell].setUp, "Enter");
  await untilLine(/^>$/m);

  let tries = 0;
  return async (line) => {
    // Keys are handled in order, so once this mark shows, Tab has done all that it will.
    const mark = `%${++tries}%`;
    await tmux("send-keys", "-l", `orchestrator ${line}\t${mark}`);
    const [, completed] = await untilLine(new RegExp(`^> orchestrator (.*?) ?${mark}`, "m"));
    await tmux("send-keys", "C-u");
    return completed;
  };
}
