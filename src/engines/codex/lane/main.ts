// The process in a Codex lane's pane. Codex's own screen gets the terminal, and this stays behind it.
import { runHosted } from "../../hosted/run.ts";
import { takeTmux } from "../../own-tmux.ts";
import { type CodexSettings, ENGINE } from "../settings.ts";
import { CodexAgent } from "./agent.ts";

const [, , program = ""] = process.argv;
const tmux = takeTmux();
await runHosted<CodexSettings>({
  engine: ENGINE,
  runsOutside: [program],
  create: (lane) => CodexAgent.start(lane, program, tmux),
});
