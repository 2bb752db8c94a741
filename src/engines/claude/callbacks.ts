// Where Claude calls into this process: for its tools, after each round of them, and around a compaction.
import { setImmediate as nextTick } from "node:timers/promises";
import type { Options } from "@anthropic-ai/claude-agent-sdk";
import { mayChange, SUBAGENT_TOOL } from "../../policy/tools.ts";
import { LONGEST_TIMER_MS } from "../../system/calendar.ts";
import type { HostedLane } from "../hosted/lane.ts";
import { SERVER_NAME, toolServer } from "../toolbox/mcp.ts";
import type { Tools } from "../toolbox/toolbox.ts";
import { MOST_RESULT_CHARACTERS } from "./options.ts";

function serverOf(tools: Tools) {
  const unsignalled: Tools = {
    list: () => tools.list(),
    // Only the turn ends a call. MCP's signal would also end one that Claude's death should leave to the next process.
    call: (call) => tools.call(call),
  };
  return toolServer(
    unsignalled,
    (meta) => meta["claudecode/toolUseId"],
    ({ name }) => ({
      _meta: { "anthropic/maxResultSizeChars": MOST_RESULT_CHARACTERS },
      // Claude runs only such calls side by side.
      annotations: { readOnlyHint: name === SUBAGENT_TOOL || !mayChange({ name, args: { stop: true } }) },
    }),
  );
}

/** The messages that came before a hook's call may still be in the SDK's queue, so each first lets them through. */
export function callbacksOf(
  { host, tools }: Pick<HostedLane, "host" | "tools">,
  countUnstreamed: () => Promise<void>,
): Options {
  const timeout = Math.floor(LONGEST_TIMER_MS / 1000);
  async function roundEnded() {
    await nextTick();
    await host.roundEnded();
    return {};
  }
  async function beforeCompacting() {
    await nextTick();
    return host.mayCompact() && (await host.permit()) ? {} : { decision: "block" as const, reason: "Not yet." };
  }
  async function afterCompacting() {
    await countUnstreamed();
    await host.permit();
    return {};
  }
  return {
    mcpServers: { [SERVER_NAME]: { type: "sdk", name: SERVER_NAME, instance: serverOf(tools) } },
    hooks: {
      PostToolBatch: [{ hooks: [roundEnded], timeout }],
      PreCompact: [{ hooks: [beforeCompacting], timeout }],
      PostCompact: [{ hooks: [afterCompacting], timeout }],
    },
  };
}
