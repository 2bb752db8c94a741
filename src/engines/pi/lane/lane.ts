import { randomUUID } from "node:crypto";
import { dirname, relative } from "node:path";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { contentText } from "@earendil-works/pi-ai/utils/text";
import type { AgentSessionRuntime, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Activity, Briefing, LaneHello } from "../../../protocol/lane-methods.ts";
import { clockTime, excerpt, printable } from "../../../system/text.ts";
import type { Link } from "../../link.ts";
import { sessionsFolder } from "../files.ts";
import type { PiSettings } from "../settings.ts";
import { modelName } from "./attempt.ts";
import { Gateway } from "./gateway.ts";
import type { Pi } from "./pi.ts";
import { openRuntime } from "./runtime.ts";
import { FleetTools } from "./tools.ts";
import { Entry } from "./transcript.ts";
import { prepareTranscript } from "./transcript-file.ts";
import { Turns } from "./turns.ts";

/** A tool that ignores its abort signal would hold the lane for ever. */
const ABORT_DEADLINE_MS = 10_000;

/** Joins Pi to the supervisor: Pi's events become activity and outcomes, the supervisor's commands become turns. */
export class Lane {
  readonly #pi: Pi;
  readonly #link: Link<PiSettings>;
  readonly #hello: LaneHello<PiSettings>;
  readonly #gateway: Gateway;
  readonly #tools: FleetTools;
  readonly #turns: Turns;
  #runtime!: AgentSessionRuntime;
  /** Unset while Pi replaces the session or reloads its extensions. */
  #context: ExtensionContext | undefined;
  #briefing: Briefing | undefined;
  #started = false;
  #closing = false;
  #abortDeadline: NodeJS.Timeout | undefined;
  readonly #activity: Activity = {
    busy: false,
    doing: null,
    dialog: null,
    outage: null,
    progressOn: null,
    model: null,
    contextWindow: null,
    contextPercent: null,
  };

  constructor(pi: Pi, link: Link<PiSettings>, hello: LaneHello<PiSettings>) {
    this.#pi = pi;
    this.#link = link;
    this.#hello = hello;
    const session = () => this.#runtime.session;
    this.#gateway = new Gateway(hello.settings, {
      outage: (outage) => this.#showOutage(outage),
      responded: (message) => this.#recordUsage(message),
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
      ended: (report) => void link.request("lane.turnEnded", report),
    });
    link.handlers = {
      brief: (briefing) => this.#brief(briefing),
      assign: (assignment) => this.#turns.assign(assignment),
      interrupt: () => this.#abort(),
      retryNow: () => this.#gateway.retryNow(),
      reconnected: () => this.#announce(),
    };
  }

  async open(): Promise<AgentSessionRuntime> {
    const { settings, transcript } = this.#hello;
    const extension = (api: ExtensionAPI) => this.#extend(api);
    const runtime = await openRuntime(this.#pi, { settings, transcript, extension, gateway: this.#gateway });
    // Pi aborts the run as it quits. That turn is not cancelled: the next process resumes it.
    const dispose = runtime.dispose.bind(runtime);
    runtime.dispose = () => {
      this.#closing = true;
      return dispose();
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

  #extend(api: ExtensionAPI): void {
    for (const tool of this.#tools.definitions()) api.registerTool(tool);
    api.registerMarkdownTransformer(printable, { messageTypes: ["user", "assistant", "assistant-thinking", "custom"] });
    api.registerMessageRenderer(
      Entry.mail,
      ({ content }) => new this.#pi.UserMessageComponent(printable(contentText(content))),
    );
    api.on("before_agent_start", ({ systemPromptOptions: { sections } }, { sessionManager }) => {
      const { text = "", openRequests } = this.#briefing ?? {};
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
    api.on("model_select", () => this.#show(this.#measure()));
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
      model: session.model ? modelName(session.model) : null,
      contextWindow: session.model?.contextWindow ?? null,
      contextPercent: percent === null ? null : Math.round(percent),
    };
  }

  #showOutage(outage: Activity["outage"]): void {
    this.#show({ outage });
    const notice = outage && printable(`Trying again at ${clockTime(outage.until)}. ${outage.cause}`);
    this.#context?.ui.setWorkingMessage(notice ?? undefined);
  }

  #recordUsage({ provider, model, usage }: AssistantMessage): void {
    const input = usage.input + usage.cacheRead + usage.cacheWrite;
    if (input + usage.output === 0) return;
    const record = { model: `${provider}/${model}`, input, output: usage.output, cost: usage.cost.total };
    void this.#link.request("lane.usage", { key: randomUUID(), ...record });
  }

  #brief(briefing: Briefing): void {
    this.#briefing = briefing;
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
