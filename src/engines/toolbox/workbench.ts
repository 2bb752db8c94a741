// All that confines a lane, on every engine: its file access, its commands, and the gate that each tool call passes.

import { mkdirSync } from "node:fs";
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { PathSettings } from "../../manifest/types.ts";
import type { McpProgram, McpServer } from "../../manifest/web-types.ts";
import { commandEnvironment } from "../../policy/command-environment.ts";
import { isWithin } from "../../policy/paths.ts";
import { ruleOn, summaryOf, type ToolCall } from "../../policy/tools.ts";
import type { Approval, Briefing } from "../../protocol/lane-methods.ts";
import { Commands } from "../../sandbox/commands.ts";
import { Confinement } from "../../sandbox/confinement.ts";
import { ownCode } from "../../sandbox/own-code.ts";
import { type EnginePaths, isConfined, OUTPUT } from "../../sandbox/rules.ts";
import { removeStaleScratch } from "../../sandbox/scratch.ts";
import { codexSockets } from "../../sandbox/secret-paths.ts";
import { type WebTools, webTools } from "../../tools/web/index.ts";
import { mcpServers } from "../../tools/web/mcp.ts";
import { Approvals } from "../approvals.ts";
import type { Link } from "../link.ts";
import type { Pi } from "../pi/lane/pi.ts";
import { fileTools } from "./files.ts";
import { pathRefusal } from "./paths.ts";
import { SavedOutput } from "./saved-output.ts";
import { searchTools } from "./search.ts";
import type { ToolboxSettings } from "./settings.ts";
import { shellTools } from "./shell.ts";

export interface WorkbenchHost {
  briefing(): Briefing;
  waiting(approvals: Approval[]): void;
}

/** What the model is told in place of a call's result. A call that was only pretended is no error. */
export interface Stopped {
  text: string;
  pretended: boolean;
}

const seesHostTmp = (paths: PathSettings): boolean =>
  isConfined(paths) &&
  (!paths.restrictToWorkspace ||
    paths.allowReadOutsideWorkspace ||
    paths.allowPaths.some((path) => isWithin("/tmp", path)));

export class Workbench {
  readonly confinement: Confinement;
  readonly approvals: Approvals;
  readonly commands: Commands;
  /** Output that was too long to show, where the agent can read it. */
  readonly saved: SavedOutput;
  readonly web: WebTools;
  /** The manifest's, for the engine's MCP client to start. */
  readonly mcpServers: McpServer<McpProgram>[];
  readonly #settings: ToolboxSettings;
  readonly #link: Link<unknown>;
  readonly #host: WorkbenchHost;

  /** `engine` is what the engine adds to our own code. */
  constructor(settings: ToolboxSettings, link: Link<unknown>, engine: EnginePaths, host: WorkbenchHost) {
    this.#settings = settings;
    this.#link = link;
    this.#host = host;
    const guarded = { runsOutside: [...ownCode(), ...engine.runsOutside] };
    this.confinement = new Confinement(settings, guarded, () => host.briefing().neighbours);
    // A sandbox hides only what is there as it starts, and a job may outlast the start of a Codex.
    if (seesHostTmp(settings.paths)) mkdirSync(codexSockets(), { recursive: true, mode: 0o700 });
    this.commands = new Commands(this.confinement, this.refused);
    this.saved = new SavedOutput(settings.folder, OUTPUT, (file) => this.confinement.seenAs(file));
    void removeStaleScratch(settings.folder);
    this.web = webTools(settings, { link, confinement: this.confinement, refused: this.refused });
    this.mcpServers = mcpServers(settings, guarded, host.briefing().neighbours);
    this.approvals = new Approvals(link, settings.approvalTimeout, (waiting) => host.waiting(waiting));
  }

  /** Pi's file and shell tools, on our file access and our commands. They run outside a Pi session too. */
  toolsFrom(pi: Pi): ToolDefinition[] {
    const { confinement, commands, saved, refused } = this;
    const { execTimeout, secrets } = this.#settings;
    const shell = shellTools(pi, {
      confinement,
      commands,
      saved,
      execTimeout,
      refused,
      environment: (env) =>
        commandEnvironment(env, { ...secrets, ...this.#host.briefing().neighbours }, confinement.sandboxed),
    });
    return [...fileTools(pi, confinement), ...searchTools(pi, confinement), ...shell];
  }

  /** Applies the tool rules, the path rules and `dryRun`, and waits for any approval. Nothing means that it may run. */
  async gate(call: ToolCall, signal: AbortSignal | undefined): Promise<Stopped | undefined> {
    const unconfined = call.name === "bash" ? await this.confinement.whyUnconfined() : undefined;
    const ruling = ruleOn(this.#settings.tools, call, unconfined);
    const refusal = ruling.kind === "refuse" ? ruling.text : pathRefusal(this.confinement, call);
    if (refusal) {
      this.refused(refusal);
      return { text: refusal, pretended: false };
    }
    if (ruling.kind === "pretend") return { text: ruling.text, pretended: true };
    if (ruling.kind === "run") return undefined;
    const question = { tool: call.name, summary: summaryOf(call), unconfined: unconfined ?? null };
    const denial = await this.approvals.ask(question, signal);
    return denial ? { text: denial, pretended: false } : undefined;
  }

  /** Ends its jobs and its browser. */
  async close(): Promise<void> {
    await Promise.all([this.commands.stopAll(), this.web.close()]);
  }

  /** Puts a refusal on the timeline. */
  readonly refused = (detail: string): void => void this.#link.note("refused", detail);
}
