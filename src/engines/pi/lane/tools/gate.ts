// Every tool call passes here first, whatever its route: from the model, from a codemode script, to MCP or an extension.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { ToolRules } from "../../../../manifest/types.ts";
import { ruleOn, summaryOf, type ToolCall, toolRefusal } from "../../../../policy/tools.ts";
import { type Confinement, Refusal } from "../../../../sandbox/confinement.ts";
import type { Approvals } from "../../../approvals.ts";

const PATH_TOOLS: Record<string, "read" | "write"> = {
  read: "read",
  ls: "read",
  grep: "read",
  find: "read",
  write: "write",
  edit: "write",
};

/** A tool's `path` argument as Pi reads it. */
export function pathIn(cwd: string, path: unknown): string {
  const named = String(path || ".").replace(/^@/, "");
  return resolve(cwd, named.startsWith("file://") ? fileURLToPath(named) : named.replace(/^~(?=\/|$)/, homedir()));
}

interface Gate {
  rules: ToolRules;
  confinement: Confinement;
  approvals: Approvals;
  refused(refusal: string): void;
}

export function installGate(api: ExtensionAPI, { rules, confinement, approvals, refused }: Gate): void {
  /** Calls that were only pretended. Pi records a blocked call as an error, which these are not. */
  const pretended = new Set<string>();

  /** The tool checks again as it opens the file. This is so that nobody is asked about what would be refused. */
  function pathRefusal({ name, args }: ToolCall): string | undefined {
    const wanted = Object.hasOwn(PATH_TOOLS, name) ? PATH_TOOLS[name] : undefined;
    try {
      if (wanted) confinement.reach(pathIn(confinement.workspace, args.path), wanted);
    } catch (error) {
      if (error instanceof Refusal) return error.message;
    }
    return undefined;
  }

  api.on("tool_call", async ({ toolName: name, input, toolCallId, parentToolCallId }, { signal }) => {
    const call = { name, args: input as ToolCall["args"] };
    const unconfined = name === "bash" ? await confinement.whyUnconfined() : undefined;
    const ruling = ruleOn(rules, call, unconfined);
    const refusal = ruling.kind === "refuse" ? ruling.text : pathRefusal(call);
    if (refusal) {
      refused(refusal);
      return { block: true, reason: refusal };
    }
    if (ruling.kind === "pretend") {
      if (!parentToolCallId) pretended.add(toolCallId);
      return { block: true, reason: ruling.text };
    }
    if (ruling.kind === "run") return undefined;
    const denial = await approvals.ask(
      { tool: name, summary: summaryOf(call), unconfined: unconfined ?? null },
      signal,
    );
    return denial ? { block: true, reason: denial } : undefined;
  });

  api.on("message_end", ({ message }) => {
    if (message.role !== "toolResult") return undefined;
    if (pretended.delete(message.toolCallId)) return { message: { ...message, isError: false } };
    // A call to a hidden tool never reaches the gate, and Pi says only that there is no such tool.
    const refusal = message.isError ? toolRefusal(rules, message.toolName) : undefined;
    if (!refusal || message.content.some((part) => part.type === "text" && part.text === refusal)) return undefined;
    refused(refusal);
    return { message: { ...message, content: [{ type: "text", text: refusal }] } };
  });

  api.on("before_agent_start", () => {
    const active = api.getActiveTools();
    const allowed = active.filter((name) => !toolRefusal(rules, name));
    if (allowed.length < active.length) api.setActiveTools(allowed);
  });
}
