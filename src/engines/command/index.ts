import type { Worker } from "../../manifest/types.ts";
import { cachedBundle } from "../../system/build.ts";
import type { Engine } from "../engine.ts";
import { tmuxEnvironment } from "../own-tmux.ts";
import type { CommandSettings } from "./settings.ts";

function unconfined({ acceptFrom = [] }: Worker): string {
  return `its command has your rights${acceptFrom.length > 0 ? `, and ${acceptFrom.join(", ")} can type into it` : ""}`;
}

export const commandEngine: Engine<CommandSettings> = {
  command: (context) => ({
    argv: [process.execPath, "--no-opt", "--max-semi-space-size=1", ...cachedBundle("command-lane.cjs")],
    // It runs outside any sandbox, so no agent may choose what its name stands for.
    env: { ...tmuxEnvironment(context), PATH: context.trustedPath() },
  }),

  settings: ({ worker: { id, command, cwd }, folder }) => ({ id, command, cwd, folder }),

  staysAwake: true,
  unconfined,

  notices: ({ worker }) => [`${worker.id} is unconfined: ${unconfined(worker)}.`],

  // The conversation, if there is one, is the program's own business.
  hasTranscript: () => true,
};
