// tokenBudget and memoryWindow. Pi alone compacts: this only moves the point at which it does.
import type { AgentSession, ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { ContextSettings } from "../../../manifest/types.ts";
import { type CompactionPlan, compactionPlan } from "../../../policy/compaction.ts";
import { isReply, isRequest, withoutPasses } from "../transcript.ts";
import { modelName } from "./gateway/models.ts";
import type { Pi } from "./pi.ts";

/** The prompts and replies among entries, and the prompt with which the newest `window` of them begin. */
function windowOf(entries: SessionEntry[], window: number): { count: number; start: SessionEntry | undefined } {
  const counted = withoutPasses(entries).filter((entry) => isRequest(entry) || isReply(entry));
  return { count: counted.length, start: counted.slice(-window).find(isRequest) ?? counted.findLast(isRequest) };
}

/** From the person's and the folder's Pi settings, as they were before we overrode them. */
export function planOf(pi: Pi, settings: ContextSettings, { model, settingsManager }: AgentSession): CompactionPlan {
  const own = pi.SettingsManager.inMemory({ compaction: settingsManager.getGlobalSettings().compaction });
  own.applyOverrides({ compaction: settingsManager.getProjectSettings().compaction });
  return compactionPlan(settings, model?.contextWindow ?? 0, own.getCompactionSettings(model));
}

export function installContextLimits(
  api: ExtensionAPI,
  pi: Pi,
  settings: ContextSettings,
  session: () => AgentSession,
): void {
  const { memoryWindow, autoConsolidate } = settings;
  const messagesOf = (entries: SessionEntry[]) => entries.flatMap((entry) => pi.sessionEntryToContextMessages(entry));

  /** The tokens to keep, once there are twice as many messages as the window holds. */
  function consolidating(): number | undefined {
    if (memoryWindow === undefined || !autoConsolidate) return undefined;
    const entries = session().sessionManager.buildContextEntries();
    const { count, start } = windowOf(entries, memoryWindow);
    if (count < 2 * memoryWindow || !start) return undefined;
    return messagesOf(entries.slice(entries.indexOf(start))).reduce(
      (sum, message) => sum + pi.estimateTokens(message),
      0,
    );
  }

  function tune(): undefined {
    const { model, settingsManager } = session();
    if (!model) return;
    const window = model.contextWindow;
    const plan = planOf(pi, settings, session());
    const kept = consolidating();
    const figures = {
      // With the whole window in reserve, Pi compacts at its next look, and the memory pass comes first as usual.
      reserveTokens: kept === undefined ? window - plan.compactAt : window,
      keepRecentTokens: Math.min(kept ?? plan.keepRecentTokens, Math.floor(plan.compactAt / 2)),
    };
    // Pi looks at a model's own figures first.
    settingsManager.applyOverrides({ compaction: { modelOverrides: { [modelName(model)]: figures } } });
  }

  api.on("session_start", tune);
  api.on("model_select", tune);
  api.on("turn_end", tune);
  api.on("session_compact", tune);
  if (memoryWindow === undefined || autoConsolidate) return;
  api.on("context", ({ messages }, { sessionManager }) => {
    const { start } = windowOf(sessionManager.buildContextEntries(), memoryWindow);
    const [first] = messagesOf(start ? [start] : []);
    const same = (message: (typeof messages)[number]) =>
      message.role === first?.role && message.timestamp === first.timestamp;
    const from = Math.max(0, messages.findIndex(same));
    return { messages: messages.filter(({ role }, index) => index >= from || role === "compactionSummary") };
  });
}
