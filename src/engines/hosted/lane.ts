import { EventEmitter } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import type { Activity, Briefing, LaneHello, LaneParams } from "../../protocol/lane-methods.ts";
import type { EnginePaths } from "../../sandbox/rules.ts";
import { Failure, messageOf } from "../../system/failure.ts";
import { idleActivity } from "../activity.ts";
import { newTranscript } from "../engine.ts";
import { lossText } from "../json-lines.ts";
import type { Link } from "../link.ts";
import { Meter, uncountedAmong } from "../meter.ts";
import { Storage } from "../storage.ts";
import { Toolbox, type Tools } from "../toolbox/toolbox.ts";
import { Waiting } from "../waiting.ts";
import type { Agent, Entry, Host } from "./agent.ts";
import { Conversation } from "./conversation.ts";
import { Drafts } from "./drafts.ts";
import { hostOf, toolsOf } from "./host.ts";
import { instructionsReader } from "./instructions.ts";
import { Journal, journalPath, transcriptKnownAs } from "./journal.ts";
import { MemoryPass } from "./memory-pass.ts";
import type { HostedSettings } from "./settings.ts";
import type { Surroundings } from "./turn.ts";
import { Turns } from "./turns.ts";

/** The way out is not held up for longer than this by an agent or a supervisor that does not answer. */
const LEAVING_DEADLINE_MS = 5000;
/** An agent that can't make its files as it starts would only crash. Codex's take 3 MB. */
const OPENING_BYTES = 4 * 1024 * 1024;

export interface HostedEngine<Settings extends HostedSettings> extends EnginePaths {
  /** Names its journals, so it never changes. */
  engine: string;
  /** A `Failure` stops the lane for good. */
  create(lane: HostedLane<Settings>): Agent | Promise<Agent>;
}

/** For a pane of our own. Entries that are the lane's own housekeeping are left out. */
interface LaneEvents {
  opened: [Entry[]];
  entered: [Entry];
  activity: [];
  /** There is nothing more to do. */
  idle: [];
  notice: [string];
  /** `stored` resolves once the supervisor has it. */
  ended: [report: LaneParams<"lane.turnEnded">, stored: Promise<unknown>];
}

/** Joins an agent that runs as a program of its own to the supervisor. */
export class HostedLane<Settings extends HostedSettings = HostedSettings> extends EventEmitter<LaneEvents> {
  readonly link: Link<Settings>;
  readonly settings: Settings;
  readonly host: Host;
  readonly tools: Tools;
  readonly toolbox: Toolbox;
  readonly turns: Turns;
  readonly storage: Storage;
  /** Changed in place, so a request that waits in the outbox carries the latest. */
  readonly activity = idleActivity();
  /** By a turn's id, the name by which the supervisor finds its chain, if that is another. */
  readonly turnNames = new Map<string, string>();
  briefing: Briefing;
  conversation!: Conversation;
  readonly #engine: HostedEngine<Settings>;
  readonly #memory: MemoryPass;
  #agent!: Agent;
  #ready = false;
  #closing = false;

  constructor(link: Link<Settings>, hello: LaneHello<Settings>, engine: HostedEngine<Settings>) {
    super();
    const { settings } = hello;
    this.link = link;
    this.settings = settings;
    this.briefing = hello.briefing;
    this.#engine = engine;
    const [conversation, closing] = [() => this.conversation, () => this.#closing];
    const show = (change: Partial<Activity>) => this.#show(change);
    const crash = (cause: unknown) => void this.#crash(messageOf(cause));
    const [waiting, impatient] = [new Waiting(), link.chat?.once ?? false];
    const meter = new Meter(link, { caps: () => this.briefing, show, impatient }, waiting);
    const storage = new Storage(settings.folder, { show: (cannotStore) => show({ cannotStore }), impatient });
    this.storage = storage;
    this.#memory = new MemoryPass(settings, link, conversation);
    const lane: Surroundings = {
      ...{ settings, conversation, meter, storage, waiting, show, impatient },
      note: (detail) => void link.note("model", detail),
      ...{ agent: () => this.#agent, memory: this.#memory, activity: this.activity },
    };
    this.toolbox = new Toolbox(settings, link, hello.tools, engine, {
      briefing: () => this.briefing,
      waiting: (approvals) => show({ approvals }),
      turn: () => this.turnNames.get(this.turns.current?.id ?? "") ?? this.turns.current?.id,
      closing,
    });
    this.turns = new Turns({
      ...lane,
      drafts: new Drafts(lane, this.toolbox, () => this.turns.current?.signal),
      closing,
      crash,
      rested: () => this.emit("idle"),
      open: (transcript, id) => this.#enter(transcript, id),
      ended: (report) =>
        this.emit(
          "ended",
          report,
          storage.after(() => link.endTurn(report)),
        ),
    });
    const instructions = instructionsReader(this.toolbox, settings);
    this.tools = toolsOf(lane, this.turns, this.toolbox);
    this.host = hostOf(lane, this.turns, {
      instructions: () => instructions(this.briefing, this.conversation?.compactions > 0),
      switched: (id) => this.#switched(id),
      display: (entry) => this.emit("entered", entry),
      died: crash,
    });
    link.handlers = {
      brief: (briefing) => {
        this.briefing = briefing;
        if (this.activity.overBudget) waiting.wake();
        this.emit("activity");
      },
      assign: (assignment) => this.turns.assign(assignment),
      interrupt: () => this.turns.current?.cancel(),
      retryNow: () => {
        this.turns.current?.retryNow();
        waiting.wake();
      },
      decide: ({ id, approved }) => this.toolbox.approvals.decide(id, approved),
      maySleep: async () =>
        (await this.toolbox.commands.jobs()).length === 0 && !(await this.#agent.hasDraft()) && this.turns.idle,
      quit: () => this.close(),
      reconnected: () => this.#announce(),
    };
  }

  async open(transcript: string): Promise<void> {
    await this.#untilRoom();
    await this.toolbox.open();
    this.#agent = await this.#engine.create(this);
    await this.#enter(transcript);
  }

  /** Ends this process and all that it started. A running turn is not cancelled: the next process resumes it. */
  async close(exitCode = 0, lastWords?: Promise<unknown>): Promise<void> {
    if (this.#closing) return;
    this.#closing = true;
    const ended = Promise.allSettled([this.#agent?.close(), this.toolbox.close(), lastWords]);
    await Promise.race([ended, pause(LEAVING_DEADLINE_MS)]);
    process.exit(exitCode);
  }

  #switched(id: string): void {
    if (id === this.conversation.journal.id) return;
    this.turns.switchTo(transcriptKnownAs(this.settings.folder, id, this.#engine.engine) ?? newTranscript(), id);
  }

  async #enter(transcript: string, id?: string): Promise<void> {
    const before = this.conversation?.transcript;
    this.#ready = false;
    if (before) await this.#untilRoom();
    const journal = new Journal(journalPath(this.settings.folder, transcript, this.#engine.engine));
    this.#memory.newCycle();
    const opened = await this.#agent.open({ transcript, id: id ?? journal.id });
    this.conversation = new Conversation(transcript, journal, this.storage);
    this.emit("opened", this.conversation.load(opened));
    const lost = this.conversation.newlyLost(opened);
    if (lost > 0) void this.link.note("conversation", lossText(transcript, lost));
    this.activity.uncounted = uncountedAmong([this.#agent.billing]);
    this.#ready = true;
    this.#announce();
    // No supervisor assigns to the main agent.
    if (this.link.chat && transcript !== before) this.turns.assign({ transcript, deliveries: [] });
  }

  async #untilRoom(): Promise<void> {
    const problem = await this.storage.room(OPENING_BYTES);
    if (problem) throw new Failure(problem);
  }

  #announce(): void {
    const { conversation, activity } = this;
    if (this.#ready) void this.link.request("lane.ready", { transcript: conversation.transcript, activity });
  }

  #show(change: Partial<Activity>): void {
    const differs = Object.entries(change).some(([name, value]) => this.activity[name as keyof Activity] !== value);
    if (!differs || this.#closing) return;
    this.link.showActivity(Object.assign(this.activity, change));
    this.emit("activity");
  }

  async #crash(cause: string): Promise<void> {
    if (this.#closing) return;
    // The supervisor reports the last lines on the screen, which the agent has given up by then.
    process.once("exit", () => console.error(cause));
    await this.close(1);
  }
}
