// The settings that may stand in a flag, on a worker, in a profile, in the environment or in `agents.defaults`.

import * as is from "./scalars.ts";
import { list, type Scalar, setting } from "./shapes.ts";
import { THINKING_LEVELS } from "./types.ts";

const DAILY_CAP =
  "0 is no limit. In `agents.defaults` or the environment it caps the whole fleet, elsewhere one agent, and both caps apply.";

/** All but `workspace`, which on a worker is another name for `cwd`. */
export const laneSettings = {
  engine: setting(
    is.oneOf(["pi", "litellm", "claude_sdk", "codex", "command"]),
    "What runs in the pane. `litellm` is `pi`, which takes any model. See [engines](engines.md).",
    { default: "pi" },
  ),
  sdkModel: setting(is.modelName, "The model of `claude_sdk`.", { default: "claude-sonnet-4-6" }),
  model: setting(is.modelName, "A `modelList` alias, `provider/model`, or a Pi selector such as `sonnet:high`.", {
    also: ["modelName"],
    otherwise: "the first of `modelList`, else Pi's",
  }),
  provider: setting(
    is.providerName,
    "Sends `model` to this provider whole, less a leading `<provider>/`. It leaves aliases, fallbacks, image models and tiers alone.",
    { otherwise: "from the model" },
  ),
  thinking: setting(is.oneOf(THINKING_LEVELS), "How much the model reasons.", {
    otherwise: "the model's `:level`, else Pi's",
  }),
  maxTokens: setting(is.limit(is.wholeNumber(1)), "Tokens in one response, capped at the model's own limit.", {
    default: 32768,
  }),
  temperature: setting(is.temperature, "How much replies vary. 0 is a value.", { otherwise: "the provider's" }),
  modelFallbacks: setting(list(is.modelName), "Tried in order, within the same turn, when the model fails."),
  fallbackCooldown: setting(
    is.seconds(0, 3600),
    "How long a failed model is passed over. Each further failure makes it five times as long, up to an hour.",
    { default: 60 },
  ),
  imageModel: setting(is.modelName, "Serves the turns that carry images.", { otherwise: "`model`" }),
  imageModelFallbacks: setting(list(is.modelName), "Tried in order when `imageModel` fails."),
  maxMediaSize: setting(is.limit(is.wholeNumber(1)), "Bytes in one attachment. `send` refuses a larger one.", {
    default: 20971520,
  }),
  maxToolIterations: setting(
    is.limit(is.wholeNumber(0)),
    "Model and tool rounds in a turn, after which one last reply says how far it got. 0 is no limit.",
    { default: 200 },
  ),
  maxRepeatedCalls: setting(
    is.limit(is.wholeNumber(2)),
    "How often one tool call may give one result, with nothing new and no wait in between, before the turn is ended.",
    { default: 5 },
  ),
  maxDailyTokens: setting(is.limit(is.wholeNumber(0)), `Prompt and completion tokens in a local day. ${DAILY_CAP}`, {
    default: 0,
  }),
  maxDailyCost: setting(
    is.limit(is.dollars),
    `Dollars in a local day. ${DAILY_CAP} The default caps the fleet, and counts only priced calls that a key pays for. Under a value that you set, each model needs a known price.`,
    { default: 50 },
  ),
  enableSelfCorrection: setting(is.flag, "Whether a failed tool call is followed by a request to reflect.", {
    default: true,
  }),
  semanticCacheEnabled: setting(is.flag, "Whether a reply without tool calls is reused for an identical request.", {
    default: false,
  }),
  semanticCacheTtl: setting(is.seconds(0, 366 * 24 * 3600), "How long a reply is reused.", { default: 3600 }),
  systemPromptFile: setting(is.pathFrom("the agent's folder"), "Replaces the identity text of the system prompt."),
  tokenBudget: setting(is.limit(is.wholeNumber(1000)), "Tokens of context past which the conversation is compacted.", {
    otherwise: "the model's window",
  }),
  memoryWindow: setting(
    is.limit(is.wholeNumber(1)),
    "Prompts and replies kept in context. Tool traffic is not counted.",
    {
      also: ["maxHistoryMessages"],
      otherwise: "all",
    },
  ),
  autoConsolidate: setting(
    is.flag,
    "Whether the conversation is compacted at twice `memoryWindow`. If not, what is older than the window is left out.",
    { default: true },
  ),
  consolidationModel: setting(is.modelName, "Writes the summaries for compaction.", { otherwise: "`model`" }),
  maxSubagentDepth: setting(is.wholeNumber(0, 8), "How deep subagents may nest. 0 allows none.", { default: 2 }),
  restrictToWorkspace: setting(is.flag, "Whether file tools and commands are confined to the agent's folder.", {
    default: true,
  }),
  allowReadOutsideWorkspace: setting(is.flag, "Whether a restricted agent may still read everything else.", {
    default: false,
  }),
  allowPaths: setting(list(is.literalPath), "More that a restricted agent may read and write."),
  blockPaths: setting(list(is.literalPath), "What the agent may not touch, restricted or not. All levels add up.", {
    addsUp: true,
  }),
  toolsAllowed: setting(
    { ...list(is.line), emptyIsUnset: true },
    "The only tools that the agent has. `*` is a wildcard.",
    { otherwise: "all" },
  ),
  toolsDenied: setting(list(is.line), "Tools that it does not have, even if allowed. All levels add up.", {
    addsUp: true,
  }),
  dryRun: setting(is.flag, "Tools that write, run or send only say what they would do.", { default: false }),
  permissionMode: setting(
    is.oneOf(["default", "acceptEdits", "bypassPermissions"]),
    "When a person is asked: before each edit and command, only before a command that can't be sandboxed, or never.",
    { also: ["sdkPermissionMode"], default: "acceptEdits" },
  ),
  approvalTimeout: setting(is.limit(is.seconds(0)), "How long until an unanswered approval is denied. 0 is never.", {
    default: 0,
  }),
  execTimeout: setting(is.limit(is.seconds(0.1)), "How long a command may run before all of it is ended.", {
    default: 600,
  }),
  maxChainMessages: setting(
    is.limit(is.wholeNumber(1)),
    "How many requests one message may set off between lanes before the rest are held for a person.",
    { default: 100 },
  ),
  outageTimeout: setting(
    is.limit(is.seconds(0)),
    "How long a turn waits out a provider's 429 and 5xx answers before it fails. 0 fails at once.",
    { default: 21600 },
  ),
  stallTimeout: setting(is.limit(is.seconds(0.1)), "A model stream silent for this long is dropped and tried again.", {
    default: 300,
  }),
  freezeTimeout: setting(is.limit(is.seconds(2)), "An agent process that answers nothing for this long is restarted.", {
    default: 30,
  }),
  sleepAfter: setting(is.limit(is.seconds(0)), "How long a lane idles until its process ends. 0 is never.", {
    default: 1800,
  }),
};

export const agentSettings = {
  ...laneSettings,
  workspace: setting(is.path, "Where `chat` works. Workers never inherit it: on a worker, this key is `cwd`.", {
    otherwise: "the project root",
  }),
};

const inheriting = ({ shape, about }: { shape: Scalar<number>; about: string }, inherit: number) =>
  setting(
    { ...shape, inherit, allowed: `${shape.allowed}; ${inherit} inherits` },
    about.replace("0 is no limit", '`"unlimited"` is no limit'),
    { otherwise: "inherited" },
  );

/** Grip writes every key of a profile, with a number that stands for "as in the defaults". */
export const profileSettings = {
  ...agentSettings,
  maxTokens: inheriting(agentSettings.maxTokens, 0),
  temperature: inheriting(agentSettings.temperature, -1),
  maxToolIterations: inheriting(agentSettings.maxToolIterations, 0),
};
