import { dirname, relative } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { contentText } from "@earendil-works/pi-ai/utils/text";
import type { AgentSessionRuntime, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Activity, Briefing, LaneHello, Outcome } from "../../../protocol/lane-methods.ts";
import { clockTime, excerpt, printable } from "../../../system/text.ts";
import type { Link } from "../../link.ts";
import { sessionsFolder } from "../files.ts";
import type { PiSettings } from "../settings.ts";
import { contentOf } from "./attachments.ts";
import { Gateway } from "./gateway/gateway.ts";
import { modelName } from "./gateway/models.ts";
import type { Pi } from "./pi.ts";
import { openRuntime } from "./runtime.ts";
import { identityReader } from "./system-prompt.ts";
import { FleetTools } from "./tools/fleet.ts";
import { Toolbox } from "./tools/toolbox.ts";
import { Entry } from "./transcript.ts";
import { prepareTranscript } from "./transcript-file.ts";
import { Turns } from "./turns.ts";

/** A tool that ignores its abort signal would hold the lane for ever. */
const ABORT_DEADLINE_MS = 10_000;
/** A single answer is not kept from the person for longer than this because its usage can't be stored. */
const RECORD_DEADLINE_MS = 5000;

/** Joins Pi to the supervisor: Pi's events become activity and outcomes, the supervisor's commands become turns. */
export class Lane {
  readonly #pi: Pi;
  readonly #link: Link<PiSettings>;
  readonly #hello: LaneHello<PiSettings>;
  readonly #gateway: Gateway;
  readonly #tools: FleetTools;
  readonly #turns: Turns;
  #toolbox!: Toolbox;
  #runtime!: AgentSessionRuntime;
  /** Unset while Pi replaces the session or reloads its extensions. */
  #context: ExtensionContext | undefined;
  #briefing: Briefing;
  #identity: () => string | undefined = () => undefined;
  #answered: ((outcome: Promise<Outcome>) => void) | undefined;
  #started = false;
  #closing = false;
  #abortDeadline: NodeJS.Timeout | undefined;
  readonly #activity: Activity = {
    busy: false,
    doing: null,
    dialog: null,
    approvals: [],
    outage: null,
    overBudget: null,
    progressOn: null,
    model: null,
    contextWindow: null,
    contextPercent: null,
  };

  constructor(pi: Pi, link: Link<PiSettings>, hello: LaneHello<PiSettings>) {
    this.#pi = pi;
    this.#link = link;
    this.#hello = hello;
    this.#briefing = hello.briefing;
    const session = () => this.#runtime.session;
    this.#gateway = new Gateway(hello.settings, link, {
      turn: (sessionId) => (sessionId === session().sessionId ? this.#turns.facts() : undefined),
      capped: () => this.#briefing.capped,
      show: (change) => this.#showWaiting(change),
      impatient: link.chat?.once ?? false,
    });
    this.#tools = new FleetTools(link, hello.tools, {
      session,
      turn: () => this.#turns.current,
      closing: () => this.#closing,
    });
    this.#turns = new Turns({
      session,
      transcript: () => this.#transcript(),
      accepting: () => this.#context !== undefined && this.#activity.dialog === null && !this.#closing,
      switchTo: (transcript) => this.#switchTo(transcript),
      closeToolCalls: (turn) => this.#tools.closeOpenCalls(turn),
      abort: () => this.#abort(),
      contentOf: (delivery) => contentOf(pi, delivery, (file) => this.#toolbox.confinement.seenAs(file)),
      ended: (report) => {
        const stored = link.request("lane.turnEnded", report);
        this.#answered?.(Promise.race([stored, pause(RECORD_DEADLINE_MS)]).then(() => report.outcome));
      },
    });
    link.handlers = {
      brief: (briefing) => this.#brief(briefing),
      assign: (assignment) => this.#turns.assign(assignment),
      interrupt: () => this.#abort(),
      retryNow: () => this.#gateway.retryNow(),
      decide: ({ id, approved }) => this.#toolbox.approvals.decide(id, approved),
      quit: () => process.kill(process.pid, "SIGTERM"),
      reconnected: () => this.#announce(),
    };
  }

  async open(): Promise<AgentSessionRuntime> {
    const { settings, transcript } = this.#hello;
    const toolbox = new Toolbox(this.#pi, settings, this.#link, {
      briefing: () => this.#briefing,
      waiting: (approvals) => this.#showWaiting({ approvals }),
    });
    this.#toolbox = toolbox;
    this.#identity = identityReader(toolbox.confinement, settings.systemPromptFile);
    const extension = (api: ExtensionAPI) => this.#extend(api);
    const runtime = await openRuntime(this.#pi, { settings, transcript, extension, gateway: this.#gateway, toolbox });
    // Pi aborts the run as it quits. That turn is not cancelled: the next process resumes it.
    const dispose = runtime.dispose.bind(runtime);
    runtime.dispose = async () => {
      this.#closing = true;
      await Promise.all([dispose(), toolbox.commands.stopAll()]);
    };
    // A transcript's header names the folder that it began in, which may have moved since.
    const switchSession = runtime.switchSession.bind(runtime);
    runtime.switchSession = (path, options) => switchSession(path, { ...options, cwdOverride: settings.cwd });
    this.#runtime = runtime;
    return runtime;
  }

  /** The TUI is up. */
  start(): void {
    this.#started = true;
    this.#announce();
  }

  /** Runs one turn that no queue knows of, and resolves once its usage is on record. */
  ask(text: string): Promise<Outcome> {
    const delivery = { id: "once", text, files: [], steer: false, fresh: false, giveUp: null };
    return new Promise((resolve) => {
      this.#answered = resolve;
      this.#turns.assign({ transcript: this.#transcript(), deliveries: [delivery] });
    });
  }

  #extend(api: ExtensionAPI): void {
    for (const tool of this.#tools.definitions()) api.registerTool(tool);
    this.#toolbox.extend(api);
    api.registerMarkdownTransformer(printable, { messageTypes: ["user", "assistant", "assistant-thinking", "custom"] });
    api.registerMessageRenderer(
      Entry.mail,
      ({ content }) => new this.#pi.UserMessageComponent(printable(contentText(content))),
    );
    api.on("before_agent_start", ({ systemPromptOptions }, { sessionManager }) => {
      this.#capResponses();
      const { sections } = systemPromptOptions;
      systemPromptOptions.customPrompt = this.#identity() ?? systemPromptOptions.customPrompt;
      const { text, openRequests } = this.#briefing;
      sections.lane = text;
      // Until a compaction the transcript shows them, and a system prompt that never changes stays cached.
      if (openRequests && this.#pi.getLatestCompactionEntry(sessionManager.getBranch())) {
        sections.open_requests = openRequests;
      }
    });
    this.#followSessions(api);
    this.#followRuns(api);
  }

  #followSessions(api: ExtensionAPI): void {
    api.on("session_start", (_, context) => {
      this.#context = context;
      this.#announce();
    });
    api.on("session_shutdown", () => {
      this.#context = undefined;
      this.#turns.forgetAssignment();
    });
    api.on("session_before_switch", ({ targetSessionFile }, context) => {
      if (!targetSessionFile || dirname(targetSessionFile) === sessionsFolder(this.#hello.settings.folder)) return;
      context.ui.notify("A lane can resume only its own conversations.", "error");
      return { cancel: true };
    });
    api.on("model_select", () => this.#show({ ...this.#measure(), model: this.#selected() }));
    api.on("ui_prompt_start", ({ kind, title }) => this.#show({ dialog: excerpt(title ?? kind, 200) }));
    api.on("ui_prompt_end", () => this.#free({ dialog: null }));
  }

  #followRuns(api: ExtensionAPI): void {
    api.on("agent_start", () => {
      this.#turns.runStarted();
      this.#show({ busy: true });
    });
    api.on("tool_execution_start", ({ toolName }) => this.#show({ doing: `running ${toolName}` }));
    api.on("turn_end", ({ toolResults }) => {
      if (toolResults.length === 0 || this.#closing) return;
      this.#show({ doing: null, progressOn: this.#turns.current ?? null, ...this.#measure() });
    });
    api.on("agent_settled", ({ aborted }) => {
      if (this.#closing) return;
      clearTimeout(this.#abortDeadline);
      this.#abortDeadline = undefined;
      this.#turns.runSettled(aborted);
      this.#free({ busy: false, doing: null, progressOn: null, ...this.#measure() });
    });
    const compacted = () => this.#free({ busy: this.#runtime.session.isStreaming, doing: null, ...this.#measure() });
    api.on("session_before_compact", () => this.#show({ busy: true, doing: "compacting" }));
    api.on("session_compact", compacted);
    api.on("session_compact_failed", compacted);
  }

  #announce(): void {
    const ready = this.#started && this.#context !== undefined;
    // Even before that, a dialog may be open.
    this.#show(ready ? this.#measure() : {});
    if (!ready) return;
    this.#brief(this.#briefing);
    // The activity is shared, not copied, so it is current whenever the outbox gets to it.
    void this.#link.request("lane.ready", { transcript: this.#transcript(), activity: this.#activity });
  }

  #show(change: Partial<Activity>): void {
    this.#link.showActivity(Object.assign(this.#activity, change));
  }

  /** Something that held deliveries back has ended. Pi finishes with its event before the next one starts. */
  #free(change: Partial<Activity>): void {
    this.#show(change);
    setImmediate(() => this.#turns.advance());
  }

  #measure(): Partial<Activity> {
    const { session } = this.#runtime;
    const percent = session.getContextUsage()?.percent ?? null;
    return {
      // The gateway says which model has really answered.
      model: this.#activity.model ?? this.#selected(),
      contextWindow: session.model?.contextWindow ?? null,
      contextPercent: percent === null ? null : Math.round(percent),
    };
  }

  #selected(): string | null {
    const { model } = this.#runtime.session;
    return model ? modelName(model) : null;
  }

  #showWaiting(change: Partial<Activity>): void {
    this.#show(change);
    const { outage, overBudget, approvals } = this.#activity;
    const notice = outage
      ? `Trying again at ${clockTime(outage.until)}. ${outage.cause}`
      : overBudget && `Paused: ${overBudget}`;
    const asks = approvals.map(({ tool, summary, unconfined }) =>
      printable(
        `${tool} waits for /approve or /deny${unconfined ? ", and would run WITHOUT a sandbox" : ""}: ${summary}`,
      ),
    );
    this.#context?.ui.setWorkingMessage(notice ? printable(notice) : undefined);
    this.#context?.ui.setWidget("approvals", asks.length > 0 ? asks : undefined);
  }

  /** Pi takes a response that stops short of its model's limit for a full context, and would compact and ask again. */
  #capResponses(): void {
    const { state } = this.#runtime.session.agent;
    const { maxTokens } = this.#hello.settings;
    if (state.model.maxTokens > maxTokens) state.model = { ...state.model, maxTokens };
  }

  #brief(briefing: Briefing): void {
    this.#briefing = briefing;
    if (this.#activity.overBudget) this.#gateway.retryNow();
    const name = printable(briefing.sessionName);
    if (this.#context && this.#runtime.session.sessionName !== name) this.#runtime.session.setSessionName(name);
  }

  #abort(): void {
    if (this.#runtime.session.isStreaming) {
      this.#abortDeadline ??= setTimeout(() => {
        // Recorded in the transcript first, so that the next process does not resume it.
        this.#turns.runSettled(true);
        process.exit(1);
      }, ABORT_DEADLINE_MS);
    }
    this.#context?.abort();
  }

  async #switchTo(transcript: string): Promise<void> {
    const { folder, cwd } = this.#hello.settings;
    const { cancelled } = await this.#runtime.switchSession(prepareTranscript(folder, transcript, cwd));
    // An extension refused. The next process opens the new conversation directly.
    if (cancelled) process.exit(1);
  }

  #transcript(): string {
    return relative(sessionsFolder(this.#hello.settings.folder), this.#runtime.session.sessionFile ?? "");
  }
}
