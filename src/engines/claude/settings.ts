import { basename, join } from "node:path";
import type { Endpoint, ThinkingLevel } from "../../manifest/types.ts";
import { AGENT_HOME, SESSIONS } from "../../system/state-files.ts";
import type { HostedSettings } from "../hosted/settings.ts";

const UUID_LENGTH = 36;

export const ENGINE = "claude";
/** Left to itself Claude names this folder after the workspace, which may be moved. */
export const PROJECT = "lane";

/** What a Claude lane is started with. */
export interface ClaudeSettings extends HostedSettings {
  endpoint: Endpoint;
  thinking: ThinkingLevel | undefined;
  /** A cost cap applies, so the model must have a price. */
  needsPrice: boolean;
}

/** In place of the person's `~/.claude`, of which a lane shares only the login. */
export const claudeHome = (laneFolder: string): string => join(laneFolder, SESSIONS, AGENT_HOME, ENGINE);

/** Claude's name for a conversation is the UUID in ours. */
export const sessionIdOf = (transcript: string): string => basename(transcript, ".jsonl").slice(-UUID_LENGTH);

export const transcriptFile = (laneFolder: string, sessionId: string): string =>
  join(claudeHome(laneFolder), "projects", PROJECT, `${sessionId}.jsonl`);
