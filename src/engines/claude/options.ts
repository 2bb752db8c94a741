// How Claude is started: with our tools and our prompt, and with nothing that it would load by itself.
import { dirname } from "node:path";
import type { Options } from "@anthropic-ai/claude-agent-sdk";
import type { Environment } from "../../manifest/types.ts";
import { readAddress } from "../../protocol/address.ts";
import { LONGEST_TIMER_MS } from "../../system/calendar.ts";
import { OTHER_ACCESS } from "./install.ts";
import { type ClaudeSettings, claudeHome, PROJECT } from "./settings.ts";

/** Claude's variables that say how to reach the model. Its others may be an outer agent's, or would undo ours. */
const INHERITED = /^CLAUDE_CODE_(SKIP_\w+_AUTH|CLIENT_(CERT|KEY|KEY_PASSPHRASE)|CERT_STORE|PROXY_\w+)$/;
/** Claude takes no smaller window to compact within, keeps up to this much of one for the summary, and this much spare. */
const WINDOW = { least: 100_000, summary: 20_000, spare: 13_000 };
/** The most that Claude allows. A longer result would be put in a file that the agent may not read. */
export const MOST_RESULT_CHARACTERS = 500_000;

function compactingAt(tokens: number, maxTokens: number): Environment {
  const summary = Math.min(maxTokens, WINDOW.summary);
  const window = Math.max(WINDOW.least, tokens + summary + WINDOW.spare);
  return {
    CLAUDE_CODE_AUTO_COMPACT_WINDOW: String(window),
    CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: String((100 * tokens) / (window - summary)),
  };
}

export function environmentOf(settings: ClaudeSettings, env: Environment): Environment {
  const { endpoint, context, folder, maxTokens, secrets } = settings;
  const address = readAddress(settings.root);
  const ownKey = endpoint.apiKey !== undefined && endpoint.apiKey !== env.ANTHROPIC_API_KEY;
  const isKept = (name: string) =>
    OTHER_ACCESS.test(name)
      ? !ownKey
      : !name.startsWith("CLAUDE") || INHERITED.test(name) || secrets.ownVariables.includes(name);
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => isKept(name))),
    ...(endpoint.apiKey && { ANTHROPIC_API_KEY: endpoint.apiKey }),
    ...(endpoint.apiBase && { ANTHROPIC_BASE_URL: endpoint.apiBase.replace(/\/v1\/?$/, "") }),
    ...(endpoint.contextWindow && { CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(endpoint.contextWindow) }),
    ...(context.tokenBudget && compactingAt(context.tokenBudget, maxTokens)),
    CLAUDE_CONFIG_DIR: claudeHome(folder),
    // For its log of tool calls.
    XDG_CACHE_HOME: claudeHome(folder),
    // It makes a socket and some empty folders there. The fleet's run folder has a short path, and goes with `down`.
    CLAUDE_CODE_TMPDIR: address && dirname(address.socket),
    CLAUDE_CODE_PROJECT_DIR_NAME: PROJECT,
    // The login is used where it is, since a refresh token works only once. Empty means its usual place.
    CLAUDE_SECURESTORAGE_CONFIG_DIR: env.CLAUDE_CONFIG_DIR ?? "",
    CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(maxTokens),
    // The transcript is written before a result is reported.
    CLAUDE_CODE_EAGER_FLUSH: "1",
    // It says when it will try again, also after a long Retry-After. The driver decides when to give up.
    CLAUDE_CODE_RETRY_WATCHDOG: "1",
    // Tools have the names that they have on every engine, and our own limits alone.
    CLAUDE_AGENT_SDK_MCP_NO_PREFIX: "1",
    ENABLE_TOOL_SEARCH: "false",
    MCP_TOOL_TIMEOUT: String(LONGEST_TIMER_MS),
    CLAUDE_CODE_SDK_MCP_TOOL_IDLE_TIMEOUT: "0",
    MAX_MCP_OUTPUT_TOKENS: String(MOST_RESULT_CHARACTERS),
    CLAUDE_CODE_TOTAL_TOKENS_REMINDER: "off",
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
    // No telemetry, error reports or update checks.
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
}

function thinkingOf({ thinking }: ClaudeSettings): Options {
  if (thinking === "off") return { thinking: { type: "disabled" } };
  return thinking ? { effort: thinking === "minimal" ? "low" : thinking } : {};
}

export const fixedOptions = (settings: ClaudeSettings): Options => ({
  cwd: settings.cwd,
  env: environmentOf(settings, process.env),
  model: settings.endpoint.id,
  ...thinkingOf(settings),
  tools: [],
  skills: [],
  settingSources: [],
  strictMcpConfig: true,
  // Transcripts are deleted only when the person asks, and messages come only through the queue.
  settings: { cleanupPeriodDays: 36_500, crossSessionInbound: "refuse" },
  settingsDelivery: "initialize",
  // A prompt that begins with `/` or holds `@path` stays text.
  verbatimPrompts: true,
  // Its only tools are ours, which apply the rules and ask for approval themselves.
  permissionMode: "default",
  canUseTool: async () => ({ behavior: "allow" }),
  includePartialMessages: true,
  extraArgs: { "replay-user-messages": null },
  // With none, it would ask a model for one.
  title: "orchestrator",
});
