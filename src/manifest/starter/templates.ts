import { SCHEMA_FILE } from "../../system/project.ts";
import { agentSettings } from "../agent-settings.ts";
import { fleetSettings, type workerSettings } from "../settings.ts";
import type { Given } from "../shapes.ts";

export type StarterWorker = Given<typeof workerSettings>;

const home = (id: string) => `${fleetSettings.baseDir.default}/${id}`;

export const repositoryWorkers: StarterWorker[] = [
  { id: "coder", title: "Coder", emoji: "🔧", cwd: ".", description: "Reads, changes and tests this repository." },
];

const assistantWorkers: StarterWorker[] = [
  {
    id: "assistant",
    title: "Assistant",
    emoji: "💬",
    cwd: home("assistant"),
    description: "Answers questions and does everyday tasks.",
    instructions: "Keep notes and the files that you make in your working folder.",
  },
];

const teamWorkers: StarterWorker[] = [
  {
    id: "lead",
    title: "Lead",
    emoji: "🧭",
    cwd: home("lead"),
    description: "Splits a goal into tasks, hands them out and reports the result.",
    instructions:
      "Use message_clawa to give each task to coder, and each finished change to reviewer. They don't see your conversation, so say all that they need. Their replies reach you as new messages: end your turn instead of waiting. When the review passes, sum up the result.",
  },
  {
    id: "coder",
    title: "Coder",
    emoji: "🔧",
    cwd: home("coder"),
    description: "Writes and tests code.",
    instructions: "Do the task and test it. Reply with the change, the full paths of its files, and what you ran.",
  },
  {
    id: "reviewer",
    title: "Reviewer",
    emoji: "🔎",
    cwd: home("reviewer"),
    description: "Checks a change for faults and missing tests.",
    instructions:
      "Review the change without editing it. Reply with its faults, the worst first, or say that it passes.",
  },
];

/** What `--template` offers. */
export const templates = new Map([
  ["assistant", assistantWorkers],
  ["team", teamWorkers],
]);

function workerText(worker: StarterWorker): string {
  const lines = Object.entries(worker).map(([key, value]) => `        "${key}": ${JSON.stringify(value)}`);
  return `      {\n${lines.join(",\n")}\n      }`;
}

export const manifestText = (workers: StarterWorker[], model: string): string =>
  `// This project's fleet of agents. \`orchestrator config check\` validates it,
// and \`orchestrator config schema\` describes every setting.
{
  "$schema": "./${SCHEMA_FILE}",

  "agents": {
    // For every worker. A worker may set its own.
    "defaults": {
      // "thinking": "high",
      // The fleet pauses once it has paid this many dollars by key in a day. 0 is no limit.
      // "maxDailyCost": ${agentSettings.maxDailyCost.default},
      // A model is provider/model, or an alias from modelList. demo/echo needs no key.
      "model": ${JSON.stringify(model)}
    }
  },

  // Keys come from the environment, from NAME=value lines in .pi/claw.env, or from your Pi login.
  // For a server of your own, add an entry and use its modelName as the model:
  // "modelList": [
  //   { "modelName": "mine", "model": "local/my-model", "apiBase": "http://localhost:8080/v1", "apiKey": "\${MY_KEY}" }
  // ],

  "clawas": {
    // Each worker is an agent in a tmux window. Messages go to its id; it works in its cwd.
    "workers": [
${workers.map(workerText).join(",\n")}
    ]
  }
}
`;
