import { existsSync } from "node:fs";
import type { Endpoint, Worker } from "../../manifest/types.ts";
import { hasCostCap } from "../../policy/budget.ts";
import { cachedBundle } from "../../system/build.ts";
import type { Engine } from "../engine.ts";
import { hasJournal, Journal, journalPath } from "../hosted/journal.ts";
import { hostedSettings, piOnlyNotices } from "../hosted/settings.ts";
import { findInstall, mayHaveAccess, NOT_INSTALLED, notLoggedIn, tooOld, untested } from "./install.ts";
import { type ClaudeSettings, ENGINE, sessionIdOf, transcriptFile } from "./settings.ts";

/** The manifest has resolved `sdkModel` as the worker's model. */
const endpointOf = ({ model, sdkModel }: Worker): Endpoint =>
  (model.kind === "endpoints" && model.endpoints[0]) || { provider: "anthropic", id: sdkModel };

export const claudeEngine: Engine<ClaudeSettings> = {
  command: () => ({ argv: [process.execPath, ...cachedBundle("claude-lane.mjs")], env: {} }),

  settings(context) {
    const { worker } = context;
    return {
      ...hostedSettings(context),
      endpoint: endpointOf(worker),
      thinking: worker.thinking,
      needsPrice: hasCostCap(worker.budgets),
    };
  },

  unfit({ worker, env }) {
    const install = findInstall();
    if (!install) return NOT_INSTALLED;
    const hasAccess = endpointOf(worker).apiKey || mayHaveAccess({ ...env, ...worker.env });
    return tooOld(install) ?? (hasAccess ? undefined : notLoggedIn(install));
  },

  notices({ worker }) {
    const install = findInstall();
    return [...piOnlyNotices(worker), ...(install ? untested(install) : [])];
  },

  // Claude writes one only from the first prompt on.
  hasTranscript: ({ folder }, transcript) =>
    existsSync(transcriptFile(folder, sessionIdOf(transcript))) ||
    (hasJournal(folder, transcript, ENGINE) &&
      new Journal(journalPath(folder, transcript, ENGINE)).purposes.size === 0),
};
