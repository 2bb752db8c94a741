import { dirname, relative } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { contentText } from "@earendil-works/pi-ai/utils/text";
import type { AgentSessionRuntime, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { RepeatVerdict } from "../../../policy/repeats.ts";
import type { Briefing, LaneHello, LaneParams, Outcome } from "../../../protocol/lane-methods.ts";
import { Failure } from "../../../system/failure.ts";
import { printable } from "../../../system/text.ts";
import { Contents, plainDelivery } from "../../contents.ts";
import { keepDraft, takeDraft } from "../../draft.ts";
import { identityReader } from "../../identity.ts";
import type { Link } from "../../link.ts";
import { Storage } from "../../storage.ts";
import { syncTranscript } from "../../sync-transcript.ts";
import { workspaceSection } from "../../workspace-files.ts";
import { sessionsFolder, transcriptPath } from "../files.ts";
import { MainAgent } from "../main-agent/chat.ts";
import { installMemoryPass } from "../memory-pass.ts";
import type { PiSettings } from "../settings.ts";
import { Entry } from "../transcript.ts";
import { ActivityTracker } from "./activity.ts";
import { installContextLimits, planOf } from "./context-limits.ts";
import { Gateway } from "./gateway/gateway.ts";
import type { Pi } from "./pi.ts";
import { installRepeatGuard } from "./repeat-guard.ts";
import { openRuntime } from "./runtime.ts";
import { FleetTools } from "./tools/fleet.ts";
import { Toolbox } from "./tools/toolbox.ts";
import { persistThrough, prepareTranscript } from "./transcript-file.ts";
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
  readonly #storage: Storage;
  readonly #gateway: Gateway;
  readonly #tools: FleetTools;
  readonly #turns: Turns;
  readonly #activity: ActivityTracker;
  readonly #main: MainAgent | undefined;
  #toolbox!: Toolbox;
  #runtime!: AgentSessionRuntime;
  /** Unset while Pi replaces the session or reloads its extensions. */
  #context: ExtensionContext | undefined;
  #briefing: Briefing;
  #identity: () => string | undefined = () => undefined;
  #repeats: () => RepeatVerdict = () => undefined;
  #answered: ((outcome: Promise<Outcome>) => void) | undefined;
  #started = false;
  #closing = false;
  #abortDeadline: NodeJS.Timeout | undefined;

  constructor(pi: Pi, link: Link<PiSettings>, hello: LaneHello<PiSettings>) {
    this.#pi = pi;
    this.#link = link;
    this.#hello = hello;
    this.#briefing = hello.briefing;
    const session = () => this.#runtime.session;
    this.#main = link.chat && !link.chat.once ? new MainAgent(link, hello.settings.root) : undefined;
    const progress = { session, turn: () => this.#main?.turn() ?? this.#turns.current, closing: () => this.#closing };
    this.#activity = new ActivityTracker({
      ...progress,
      ui: () => this.#context?.ui,
      changed: (activity) => link.showActivity(activity),
      freed: () => this.#turns.advance(),
    });
    const impatient = link.chat?.once ?? false;
    this.#storage = new Storage(hello.settings.folder, {
      impatient,
      show: (cannotStore) => this.#activity.showWaiting({ cannotStore }),
    });
    persistThrough(pi, this.#storage);
    this.#gateway = new Gateway(hello.settings, link, {
      turn: (sessionId) => (sessionId === session().sessionId ? this.#turns.facts() : undefined),
      repeats: () => this.#repeats(),
      caps: () => this.#briefing,
      show: (change) => this.#activity.showWaiting(change),
      storage: this.#storage,
      impatient,
    });
    this.#tools = new FleetTools(link, hello.tools, progress);
    this.#turns = new Turns(
      {
        session,
        transcript: () => this.#transcript(),
        accepting: () => this.#context !== undefined && this.#activity.current.dialog === null && !this.#closing,
        isStored: () => !this.#storage.behind,
        switchTo: (transcript) => this.#switchTo(transcript),
        closeToolCalls: (turn) => this.#tools.closeOpenCalls(turn),
        abort: () => this.#abort(),
        ended: (report) => this.#turnEnded(report),
      },
      new Contents(
        async () => pi,
        (file) => this.#toolbox.confinement.seenAs(file),
      ),
    );
    link.handlers = {
      brief: (briefing) => this.#brief(briefing),
      assign: (assignment) => this.#turns.assign(assignment),
      interrupt: () => this.#abort(),
      retryNow: () => this.#gateway.retryNow(),
      decide: ({ id, approved }) => this.#toolbox.approvals.decide(id, approved),
      maySleep: async () =>
        (await this.#toolbox.commands.jobs()).length === 0 &&
        session().isIdle &&
        this.#context?.ui.getEditorText() === "",
      quit: () => process.kill(process.pid, "SIGTERM"),
      reconnected: () => this.#announce(),
    };
  }

  async open(): Promise<AgentSessionRuntime> {
    const { settings, transcript } = this.#hello;
    const toolbox = new Toolbox(this.#pi, settings, this.#link, {
      briefing: () => this.#briefing,
      waiting: (approvals) => this.#activity.showWaiting({ approvals }),
    });
    this.#toolbox = toolbox;
    this.#identity = identityReader(toolbox.confinement, settings.systemPromptFile);
    const extension = (api: ExtensionAPI) => this.#extend(api);
    const path = await this.#prepared(transcriptPath(settings.folder, transcript));
    const runtime = await openRuntime(this.#pi, { settings, path, extension, gateway: this.#gateway, toolbox });
    // Pi aborts the run as it quits. That turn is not cancelled: the next process resumes it.
    const dispose = runtime.dispose.bind(runtime);
    runtime.dispose = async () => {
      this.#closing = true;
      if (!this.#link.chat) keepDraft(settings.folder, this.#context?.ui.getEditorText() ?? "");
      await Promise.all([dispose(), toolbox.close()]);
    };
    // A transcript's header names the folder that it began in, which may have moved since.
    const switchSession = runtime.switchSession.bind(runtime);
    runtime.switchSession = async (path, options) =>
      switchSession(await this.#prepared(path), { ...options, cwdOverride: settings.cwd });
    this.#runtime = runtime;
    return runtime;
  }

  /** The TUI is up. */
  start(): void {
    this.#started = true;
    const draft = this.#link.chat ? undefined : takeDraft(this.#hello.settings.folder);
    if (draft) this.#context?.ui.setEditorText(draft);
    this.#announce();
  }

  /** Runs one turn that no queue knows of, and resolves once its usage is on record. */
  ask(text: string): Promise<Outcome> {
    return new Promise((resolve) => {
      this.#answered = resolve;
      this.#turns.assign({ transcript: this.#transcript(), deliveries: [plainDelivery("once", text)] });
    });
  }

  #extend(api: ExtensionAPI): void {
    for (const tool of this.#tools.definitions()) api.registerTool(tool);
    // What is done must be on record first, or a crash would have it done again.
    api.on("tool_call", async (_, { signal }) => {
      const problem = await this.#storage.written(signal);
      return problem ? { block: true, reason: problem } : undefined;
    });
    this.#toolbox.extend(api);
    this.#main?.extend(api);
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
      sections.workspace = workspaceSection(this.#toolbox.confinement, this.#hello.settings.root);
      // Until a compaction the transcript shows them, and a system prompt that never changes stays cached.
      if (openRequests && this.#pi.getLatestCompactionEntry(sessionManager.getBranch())) {
        sections.open_requests = openRequests;
      }
    });
    this.#followSessions(api);
    this.#followRuns(api);
    this.#activity.follow(api);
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
  }

  #followRuns(api: ExtensionAPI): void {
    const { context, tools, maxRepeatedCalls } = this.#hello.settings;
    this.#repeats = installRepeatGuard(api, maxRepeatedCalls);
    installContextLimits(api, this.#pi, context, () => this.#runtime.session);
    const inPass = installMemoryPass(api, this.#link, {
      tools,
      dueAt: () => planOf(this.#pi, context, this.#runtime.session).passAt,
      closing: () => this.#closing,
    });
    api.on("agent_start", () => this.#turns.runStarted());
    api.on("turn_end", ({ outcome }, { signal }) => {
      if (outcome === "completed" && !signal?.aborted && !inPass()) this.#turns.steer();
    });
    api.on("agent_settled", ({ aborted }) => {
      if (this.#closing) return;
      clearTimeout(this.#abortDeadline);
      this.#abortDeadline = undefined;
      this.#turns.runSettled(aborted);
    });
  }

  #turnEnded(report: LaneParams<"lane.turnEnded">): void {
    const { outcome } = report;
    const { sessionFile } = this.#runtime.session;
    this.#storage.write(() => syncTranscript(sessionFile));
    const stored = this.#storage.after(() => this.#link.endTurn(report));
    if (outcome.state === "done" && outcome.cached)
      this.#context?.ui.notify("This reply came from the response cache.");
    const recorded = () => Promise.race([stored, pause(RECORD_DEADLINE_MS)]).then(() => this.#storage.warnIfBehind());
    this.#answered?.(recorded().then(() => outcome));
  }

  #announce(): void {
    const ready = this.#started && this.#context !== undefined;
    // Even before that, a dialog may be open.
    this.#activity.show(ready ? { ...this.#activity.measure(), uncounted: this.#gateway.uncounted() } : {});
    if (!ready) return;
    // Pi judges the last response of an earlier process before it tells of a new run.
    this.#capResponses();
    this.#brief(this.#briefing);
    void this.#link.request("lane.ready", { transcript: this.#transcript(), activity: this.#activity.current });
  }

  /** Pi takes a response that stops short of its model's limit for a full context, and would compact and ask again. */
  #capResponses(): void {
    const { state } = this.#runtime.session.agent;
    const { maxTokens } = this.#hello.settings;
    if (state.model.maxTokens > maxTokens) state.model = { ...state.model, maxTokens };
  }

  #brief(briefing: Briefing): void {
    this.#briefing = briefing;
    if (this.#activity.current.overBudget) this.#gateway.retryNow();
    const name = printable(briefing.sessionName);
    if (this.#context && this.#runtime.session.sessionName !== name) this.#runtime.session.setSessionName(name);
  }

  #abort(): void {
    if (this.#runtime.session.isStreaming) {
      this.#abortDeadline ??= setTimeout(() => {
        // Recorded in the transcript first, so that the next process does not resume it.
        this.#turns.runSettled(true);
        const detail = `the interrupted turn did not end within ${ABORT_DEADLINE_MS / 1000} s, so the lane restarts`;
        this.#closing = true;
        const noted = this.#link.note("exited", detail);
        void Promise.race([noted, pause(RECORD_DEADLINE_MS)]).then(() => process.exit(1));
      }, ABORT_DEADLINE_MS);
    }
    this.#context?.abort();
  }

  async #switchTo(transcript: string): Promise<void> {
    const { cancelled } = await this.#runtime.switchSession(transcriptPath(this.#hello.settings.folder, transcript));
    // An extension refused. The next process opens the new conversation directly.
    if (cancelled) process.exit(1);
  }

  /** Resolves when Pi can open the transcript. One that is not the lane's own is left alone, and then refused. */
  async #prepared(path: string): Promise<string> {
    const { folder, cwd } = this.#hello.settings;
    if (dirname(path) !== sessionsFolder(folder)) return path;
    prepareTranscript(this.#storage, path, cwd, (loss) => void this.#link.note("conversation", loss));
    const problem = await this.#storage.written();
    if (problem) throw new Failure(problem);
    return path;
  }

  #transcript(): string {
    return relative(sessionsFolder(this.#hello.settings.folder), this.#runtime.session.sessionFile ?? "");
  }
}
