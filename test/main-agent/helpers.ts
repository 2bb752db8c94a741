import { join } from "node:path";
import { onTestFinished } from "vitest";
import { findNode } from "../../src/system/node.ts";
import { untilEnded } from "../../src/system/processes.ts";
import { shellQuote } from "../../src/system/text.ts";
import { contains } from "../rig/command.ts";
import { type Fleet, type ModelRequest, poll } from "../rig/index.ts";
import { builtCli, checkout, userNode } from "../rig/paths.ts";

const piCommand = join(checkout, "node_modules", ".bin", "pi");
let terminals = 0;

export const CHAT = [userNode, builtCli, "chat"];

/** The `pi` command with a model of the person's own, `own`, on the test's server. */
export function ownPi(fleet: Fleet, ...args: string[]): string[] {
  const mine = { baseUrl: fleet.server.apiBase, api: "openai-completions", apiKey: "x", models: [{ id: "own" }] };
  fleet.write(join(fleet.piFolder, "models.json"), JSON.stringify({ providers: { mine } }));
  return [findNode(), piCommand, "--model", "mine/own", ...args];
}

export const withPackage = (fleet: Fleet, ...args: string[]) =>
  ownPi(fleet, "--no-extensions", "-e", checkout, ...args);

export const isMain = ({ system }: ModelRequest): boolean => system.includes("the main agent of the fleet");

/** The newest prompt of each of the main agent's requests. */
export const toldMain = (fleet: Fleet): string[] =>
  fleet.server.requests
    .filter((request) => isMain(request) && request.last.role === "user")
    .map(({ last }) => last.text);

/** Runs a program in the project, in a tmux server of the test's own. */
export async function openTerminal(fleet: Fleet, argv: string[]) {
  const socket = join(fleet.home, `main-terminal-${terminals++}`);
  const tmux = (...words: string[]) => fleet.exec("tmux", ["-u", "-S", socket, "-f", "/dev/null", ...words]).ok();
  const script = `unset TMUX TMUX_PANE; ${argv.map(shellQuote).join(" ")}; echo "exit $?"; exec cat`;
  const server = Number(await tmux("new-session", "-dP", "-F", "#{pid}", "-x", "140", "-y", "50", "sh", "-c", script));
  const below = (pid: number) =>
    fleet.processes().flatMap((found) => (found.parent === pid ? [found, ...below(found.pid)] : []));
  // The supervisor is the main agent's child until that ends, and is not the terminal's to kill.
  const agents = () => below(server).filter(({ command }) => /^pi\b/.test(command));
  onTestFinished(async () => {
    const leaving = [...agents(), ...fleet.processes().filter(({ pid, parent }) => [pid, parent].includes(server))];
    await tmux("kill-server");
    await untilEnded(leaving, 10_000);
  });
  const screen = () => tmux("capture-pane", "-p", "-J");
  const press = (...keys: string[]) => tmux("send-keys", ...keys);
  async function until(wanted: string | RegExp): Promise<string> {
    let shown = "";
    await poll(
      () => `${wanted} in the terminal:\n${shown}`,
      async () => {
        shown = await screen();
        return contains(shown, wanted);
      },
    );
    return shown;
  }
  return {
    press,
    until,
    async enter(text: string) {
      // After /jump the old screen is back before Pi is, and until then the terminal turns Enter into a new line.
      const tty = (await tmux("display-message", "-p", "#{pane_tty}")).trim();
      await poll(
        () => "Pi to take the terminal",
        async () => (await fleet.exec("sh", ["-c", 'stty -a < "$0"', tty]).ok()).includes("-icrnl"),
      );
      // A space at the end closes the list of completions, which would take the Enter.
      await press("-l", `${text} `);
      await until(text);
      await press("Enter");
    },
    async killAgent() {
      const found = agents();
      for (const { pid } of found) process.kill(pid, "SIGKILL");
      await until(/exit \d/);
    },
  };
}
