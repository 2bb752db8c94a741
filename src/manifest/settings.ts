// Every setting, once, here or in agent-settings.ts.
// Reading, defaults, environment names, the JSON Schema and docs/settings.md follow from here.

import { SCHEMA_FILE } from "../system/project.ts";
import { agentSettings, laneSettings, profileSettings } from "./agent-settings.ts";
import { bridgeSettings } from "./bridges.ts";
import { clusterName, clusterSettings } from "./cluster.ts";
import { mcpSettings } from "./mcp.ts";
import * as is from "./scalars.ts";
import { anything, dictionary, list, section, setting } from "./shapes.ts";
import { webSections } from "./web.ts";
import { landingSettings } from "./worktree-settings.ts";

/** What Pi, pi-clawa and we keep in `.pi/`. The state folder is ours to fill and wipe, so it must be none of them. */
const TAKEN_IN_PI_FOLDER = [
  ...["agent", "extensions", "git", "npm", "prompts", "sessions", "skills", "themes"],
  ...["settings.json", "mcp.json", "SYSTEM.md", "APPEND_SYSTEM.md"],
  ...["claw.jsonc", "claw.env", SCHEMA_FILE, "clawa-memory.sqlite", "pulses.json"],
];

const ignored = (reason: string) => setting(anything, `Ignored: ${reason}.`, { notice: () => `ignored: ${reason}` });

export const scheduleSettings = {
  cron: setting(is.line, "A cron expression, such as `0 9 * * 1-5`. Give exactly one of `cron`, `every` and `at`."),
  every: setting(is.line, "An interval, such as `30s`, `15m`, `2h` or `1d`."),
  at: setting(is.line, "One time, such as `2030-01-31T09:00`."),
  prompt: setting(is.prompt, "What the worker is sent.", { required: true }),
  timezone: setting(is.line, "The zone of `cron` and `at`, such as `Europe/Berlin`.", { otherwise: "the machine's" }),
  fresh: setting(is.flag, "Whether each run starts a new conversation.", { default: false }),
};

export const heartbeatSettings = {
  enabled: setting(is.flag, "Whether the tasks in a worker's `HEARTBEAT.md` are run.", { default: true }),
  interval: setting(is.heartbeatMinutes, "Minutes between runs. Less than 5 counts as 5.", {
    default: 30,
    notice: (minutes) => minutes < is.LEAST_HEARTBEAT_MINUTES && `counts as ${is.LEAST_HEARTBEAT_MINUTES}, the least`,
  }),
};

export const workerSettings = {
  id: setting(is.workerId, "The name that messages are sent to. Unique, ignoring case.", { required: true }),
  title: setting(is.line, "The name shown to people.", { otherwise: "the id" }),
  emoji: setting(is.line, "Shown before the title."),
  cwd: setting(is.path, "Where the agent works. The folder is created if it is missing.", {
    also: ["workspace"],
    required: true,
  }),
  enabled: setting(is.flag, "A disabled worker never starts and takes no messages.", { default: true }),
  autostart: setting(is.flag, "Whether a plain `up` starts it. If not, its first message does.", { default: true }),
  description: setting(is.text, "What it is for. Other lanes see this in their roster."),
  instructions: setting(is.text, "Added to its system prompt, so it outlives compaction."),
  startupPrompt: setting(is.text, "Starts a turn when a person starts the lane, but not after a crash.", {
    also: ["initialPrompt"],
  }),
  reportMode: setting(
    is.oneOf(["auto", "explicit", "off"]),
    "Which turns become reports to `main`: all, those whose text opens with `[CLAWAS]`, or none.",
    { default: "auto" },
  ),
  schedules: setting(list(section(scheduleSettings)), "Timed prompts. See [schedules](schedules.md)."),
  extensions: setting(
    list(is.path),
    "Pi extensions to load: paths, or Pi's `builtin:`, `npm:`, `git:` and URL sources.",
  ),
  env: setting(dictionary(is.variableName, is.variableValue), "Variables added to the lane's environment."),
  command: setting(list(is.text), "The program and arguments of a `command` lane. No shell reads them."),
  acceptFrom: setting(
    list(is.line),
    "The agents whose messages are typed into a `command` lane: workers, pools, `main`, or `mcp:*` for MCP clients.",
    { otherwise: "none" },
  ),
  host: setting(clusterName, "The machine of the cluster that runs it.", { otherwise: "`cluster.host` as written" }),
  replicas: setting(is.wholeNumber(1, 256), "Makes a pool of so many lanes, `<id>-1` and so on, that share one queue."),
  ...landingSettings,
  discordEnabled: setting(is.flag, "Whether `discord.channels` may give it a channel.", { default: false }),
  fastMode: ignored("pi-clawa's fast mode is not supported"),
  profile: setting(is.line, "The profile that it takes agent settings from.", {
    otherwise: "`ORCHESTRATOR_PROFILE`, else `GRIP_PROFILE`",
  }),
  ...laneSettings,
};

export const fleetSettings = {
  baseDir: setting(is.path, "The parent of new workers' homes. It does not change how `cwd` is read.", {
    default: "clawas",
  }),
  tmuxSession: setting(is.sessionName, "The session's name on the project's own tmux server.", { default: "clawas" }),
  maxAwake: setting(is.limit(is.wholeNumber(1)), "How many agents may run at once. The others sleep.", {
    otherwise: "one for each 300 MB of the machine's memory, and at least 8",
  }),
  workers: setting(list(section(workerSettings)), "The agents. Each also takes the agent settings."),
};

export const memoryPassSettings = {
  enabled: setting(is.flag, "Whether an agent saves memories before its context fills.", { default: true }),
  triggerPercent: setting(is.wholeNumber(1, 99), "How full the context, or `tokenBudget`, is by then at the latest.", {
    default: 90,
  }),
};

export const clawaSettings = {
  humanName: setting(is.line, "What agents call the person.", { default: "human" }),
  mainClawName: setting(is.line, "What agents call the main agent.", { default: "Clawa" }),
  clawasName: setting(is.line, "The name of the fleet.", { default: "Clawas" }),
  workerSessionPrefix: setting(is.line, "Pi sessions are named `<prefix> / <title>`.", { default: "Clawas" }),
  controlPlaneDir: setting(is.folderName(TAKEN_IN_PI_FOLDER), "The state folder, inside `.pi/`.", {
    default: "clawas",
  }),
  controlSocketDir: setting(is.folderName(), "The last folder in the socket's path.", { default: "clawas-control" }),
  memoryPass: setting(
    section(memoryPassSettings),
    "A hidden turn in which an agent saves what it will need after compaction.",
  ),
  compaction: ignored("Pi alone compacts"),
  contextManagement: ignored("Pi alone manages the context"),
};

const providerSettings = {
  apiKey: setting(is.apiKey, "The provider's key.", { otherwise: "`<PROVIDER>_API_KEY`, else your Pi login" }),
  apiBase: setting(is.apiBase, "The provider's address.", { otherwise: "the one that Pi knows" }),
};

const costSettings = {
  input: setting(is.dollars, "Prompt tokens.", { required: true }),
  output: setting(is.dollars, "Completion tokens.", { required: true }),
  cacheRead: setting(is.dollars, "Prompt tokens read from the provider's cache.", { otherwise: "as `input`" }),
  cacheWrite: setting(is.dollars, "Prompt tokens written to the provider's cache.", { otherwise: "as `input`" }),
};

export const modelEntrySettings = {
  modelName: setting(is.modelName, "The alias. Entries that share one take turns and stand in for each other.", {
    required: true,
  }),
  model: setting(is.modelName, "`provider/model`. Without a slash, it is an `openai` model.", { required: true }),
  apiKey: setting(is.apiKey, "The key for this entry.", { otherwise: "the provider's" }),
  apiBase: setting(is.apiBase, "The address for this entry.", { otherwise: "the provider's" }),
  contextWindow: setting(is.wholeNumber(1), "The model's context, in tokens.", {
    otherwise: "Pi's figure, else 128000",
  }),
  images: setting(is.flag, "Whether the model takes images.", { otherwise: "what Pi knows" }),
  cost: setting(section(costSettings), "Prices, in dollars per million tokens.", { otherwise: "Pi's prices" }),
};

const tier = (work: string) => setting(is.modelName, `The model for ${work}.`, { otherwise: "`model`" });

export const tierSettings = {
  enabled: setting(is.flag, "Whether each message's text picks its model.", { default: false }),
  low: tier("greetings and look-ups"),
  medium: tier("ordinary changes and explanations"),
  high: tier("design, refactoring and long tasks"),
};

const asInDefaults = <Name extends keyof typeof agentSettings>(name: Name) =>
  setting(
    agentSettings[name].shape as (typeof agentSettings)[Name]["shape"],
    `The same as \`agents.defaults.${name}\`.`,
  );

export const manifestSettings = {
  $schema: setting(is.line, "For editors: where the output of `orchestrator config schema` is saved."),
  bootstrapped: setting(is.flag, "`false` asks for first-run set-up, which then sets it to `true`.", { default: true }),
  clawas: setting(section(fleetSettings), "The fleet."),
  clawa: setting(section(clawaSettings), "Names and folders."),
  agents: setting(
    section({
      defaults: setting(section(agentSettings), "Agent settings for every worker and for `chat`."),
      profiles: setting(
        dictionary(is.line, section(profileSettings)),
        "Named sets of agent settings. Each takes all those of `defaults`.",
      ),
      modelTiers: setting(
        section(tierSettings),
        "Models by how hard a message is. A model named by a flag, worker or profile is not rerouted.",
      ),
    }),
    "What workers share.",
  ),
  heartbeat: setting(section(heartbeatSettings), "The regular look at each worker's `HEARTBEAT.md`."),
  knowledge: setting(
    section({
      remote: setting(
        { ...is.variableValue, verbatim: false },
        "A git remote that the shared memory is synced with. A local one must lie outside the agents' folders.",
      ),
    }),
    "The shared memory.",
  ),
  tools: setting(
    section({
      restrictToWorkspace: asInDefaults("restrictToWorkspace"),
      allowPaths: asInDefaults("allowPaths"),
      blockPaths: asInDefaults("blockPaths"),
      exec: setting(section({ timeout: asInDefaults("execTimeout") }), "Commands."),
      ...webSections,
      mcp: setting(section(mcpSettings), "MCP servers for every agent."),
    }),
    "The web tools, MCP servers, and picobot's names for some of `agents.defaults`.",
  ),
  providers: setting(
    dictionary(is.providerKey, section(providerSettings)),
    "Keys and addresses, by provider. `gemini` is Pi's `google`.",
  ),
  modelList: setting(list(section(modelEntrySettings)), "Models under names of your own."),
  ...bridgeSettings,
  cluster: setting(section(clusterSettings), "One fleet on several machines. See [cluster](cluster.md)."),
};
