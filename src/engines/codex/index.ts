import { agentSettings } from "../../manifest/agent-settings.ts";
import { hasCostCap } from "../../policy/budget.ts";
import { cachedBundle } from "../../system/build.ts";
import type { Engine, Prospect } from "../engine.ts";
import { hasJournal } from "../hosted/journal.ts";
import { hostedSettings, piOnlyNotices } from "../hosted/settings.ts";
import { tmuxEnvironment } from "../own-tmux.ts";
import { type Access, accessOf } from "./access.ts";
import { findCodex, INSTALL } from "./install.ts";
import { type CodexSettings, ENGINE } from "./settings.ts";

const programIn = ({ trustedPath }: Prospect) => findCodex(trustedPath());
const accessIn = ({ worker, env }: Prospect) => accessOf(worker, { ...env, ...worker.env });

export const codexEngine: Engine<CodexSettings> = {
  command: (context) => ({
    argv: [process.execPath, ...cachedBundle("codex-lane.mjs"), programIn(context) ?? "codex"],
    env: tmuxEnvironment(context),
  }),

  settings(context) {
    const { id, thinking, budgets } = context.worker;
    // A lane with no access is unfit, and never gets these.
    const access = accessIn(context) as Access;
    const own = { id, access, thinking, needsPrices: hasCostCap(budgets) };
    return { ...hostedSettings(context), ...own };
  },

  unfit(context) {
    if (!programIn(context)) return `Codex is not installed. Run \`${INSTALL}\`.`;
    const access = accessIn(context);
    return typeof access === "string" ? access : undefined;
  },

  notices(context) {
    const { id, model, maxTokens } = context.worker;
    const access = accessIn(context);
    const onPlan = typeof access !== "string" && access.route.kind === "chatgpt";
    const lacks = [
      model.kind === "endpoints" && model.endpoints.length > 1 && "uses only its model's first entry",
      onPlan &&
        maxTokens !== agentSettings.maxTokens.default &&
        "can only cut a response that runs past maxTokens with a ChatGPT login",
    ];
    return [
      ...piOnlyNotices(context.worker),
      ...lacks.flatMap((lack) => (lack ? `${id} runs on codex, which ${lack}.` : [])),
    ];
  },

  hasTranscript: ({ folder }, transcript) => hasJournal(folder, transcript, ENGINE),
};
