// A lane's own CODEX_HOME, in which Codex has no tool, file or setting but those that we give it.
import { createHash } from "node:crypto";
import { mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../../manifest/types.ts";
import { AGENT_HOME, SESSIONS } from "../../../system/state-files.ts";
import { SERVER_NAME } from "../../toolbox/mcp.ts";
import type { CodexSettings } from "../settings.ts";
import { type Loopback, SECRET_HEADER } from "./loopback.ts";
import { windowOf } from "./models.ts";

const SECRET_VARIABLE = "ORCHESTRATOR_LOOPBACK_SECRET";
/** The driver has the deadlines. A tool may wait for a person, and a request for a budget, for days. */
const A_YEAR_S = 365 * 86_400;

/** Codex cuts the middle out of a tool's result past this many tokens, of four bytes each. Our tools cut theirs sooner. */
export const LONGEST_RESULT = 25_000;

const FEATURES_OFF = [
  ...["shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation", "browser_use", "computer_use"],
  ...["apps", "plugins", "remote_plugin", "tool_suggest", "hooks", "goals", "memories", "sleep_tool"],
  ...["daemon_auto_start", "daemon_updates", "in_app_updates", "api_key_model_discovery"],
  // The screen would choose the dearer tier for a new conversation.
  ...["fast_mode", "ultrafast_mode"],
  // The relay reads each request, and the driver retries.
  ...["enable_request_compression", "unbounded_connection_retries"],
];

export interface Home {
  program: string;
  /** Where Codex keeps each thread in a file. */
  rollouts: string;
  /** An empty folder. In the workspace Codex would load settings and skills that a lane may have planted. */
  cwd: string;
  /** Its settings. They are arguments, since several `chat`s may share the folder. */
  options: string[];
  env: Environment;
  /** For the screen, which needs no network and would fetch announcements: a proxy that takes no tunnel. */
  offline: Environment;
  socket: string;
}

function configOf({ access, thinking, context, systemPromptFile }: CodexSettings, loopback: string) {
  return {
    // The relay adds the file's text, which replaces Codex's own.
    instructions: systemPromptFile && "Follow the instructions below.",
    model: access.model,
    model_provider: "lane",
    model_reasoning_effort: thinking === "off" ? "none" : thinking,
    model_context_window: windowOf(access),
    model_auto_compact_token_limit: context.tokenBudget,
    tool_output_token_limit: LONGEST_RESULT,
    "model_providers.lane.name": access.provider,
    "model_providers.lane.base_url": `${loopback}/model`,
    [`model_providers.lane.env_http_headers.${SECRET_HEADER}`]: SECRET_VARIABLE,
    "model_providers.lane.requires_openai_auth": access.route.kind === "chatgpt",
    "model_providers.lane.request_max_retries": 0,
    "model_providers.lane.stream_max_retries": 0,
    "model_providers.lane.stream_idle_timeout_ms": A_YEAR_S * 1000,
    [`mcp_servers.${SERVER_NAME}.url`]: `${loopback}/mcp`,
    [`mcp_servers.${SERVER_NAME}.env_http_headers.${SECRET_HEADER}`]: SECRET_VARIABLE,
    [`mcp_servers.${SERVER_NAME}.required`]: true,
    [`mcp_servers.${SERVER_NAME}.startup_timeout_sec`]: 60,
    [`mcp_servers.${SERVER_NAME}.tool_timeout_sec`]: A_YEAR_S,
    [`mcp_servers.${SERVER_NAME}.supports_parallel_tool_calls`]: true,
    // Our gate does the asking.
    [`mcp_servers.${SERVER_NAME}.default_tools_approval_mode`]: "approve",
    // A call from a script of the model's would have no id that outlives a crash.
    [`mcp_servers.${SERVER_NAME}.omit_tools_from`]: ["deferred", "code_mode"],
    web_search: "disabled",
    project_root_markers: [],
    project_doc_max_bytes: 0,
    include_environment_context: false,
    include_permissions_instructions: false,
    cli_auth_credentials_store: "file",
    check_for_update_on_startup: false,
    "analytics.enabled": false,
    "feedback.enabled": false,
    "agents.enabled": false,
    "skills.include_instructions": false,
    "skills.bundled.enabled": false,
    "tools.experimental_request_user_input.enabled": false,
    "tui.show_tooltips": false,
    // tmux marks a paste, and guessing at one swallows the Enter of a quick typist.
    "tui.disable_paste_burst": true,
    "tui.auto_recap": false,
    "tui.status_line": ["model-with-reasoning", "context-remaining", "thread-title"],
    ...Object.fromEntries(FEATURES_OFF.map((name) => [`features.${name}`, false])),
  };
}

/** `shared` says that other processes may use the folder at the same time. */
export function prepareHome(program: string, settings: CodexSettings, loopback: Loopback, shared: boolean): Home {
  const { folder, sockets, access } = settings;
  const home = join(folder, SESSIONS, AGENT_HOME, "codex");
  const cwd = join(home, "empty");
  mkdirSync(cwd, { recursive: true, mode: 0o700 });
  // These values are written in TOML as they are in JSON.
  const options = Object.entries(configOf(settings, loopback.origin)).flatMap(([key, value]) =>
    value === undefined ? [] : ["-c", `${key}=${JSON.stringify(value)}`],
  );
  if (access.route.kind === "chatgpt") {
    const link = join(home, `auth.json.${process.pid}`);
    symlinkSync(access.route.login, link);
    renameSync(link, join(home, "auth.json"));
  } else {
    rmSync(join(home, "auth.json"), { force: true });
  }

  const inherited = Object.entries(process.env).filter(([name]) => !/^(CODEX|OPENAI)_(?!CA_)/.test(name));
  const noProxy = [process.env.no_proxy ?? process.env.NO_PROXY ?? [], "127.0.0.1"].flat().join(",");
  return {
    program,
    rollouts: join(home, "sessions"),
    cwd,
    options,
    offline: { HTTPS_PROXY: loopback.origin, https_proxy: loopback.origin },
    socket: join(
      sockets,
      `codex-${shared ? process.pid : createHash("sha256").update(folder).digest("hex").slice(0, 12)}`,
    ),
    env: {
      ...Object.fromEntries(inherited),
      CODEX_HOME: home,
      [SECRET_VARIABLE]: loopback.secret,
      // With nowhere to run, its own tools for commands and files do not exist.
      CODEX_EXEC_SERVER_URL: "none",
      NO_PROXY: noProxy,
      no_proxy: noProxy,
    },
  };
}
