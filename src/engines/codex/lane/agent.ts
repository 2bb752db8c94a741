import { EventEmitter, once } from "node:events";
import { Failure, messageOf } from "../../../system/failure.ts";
import type { TmuxServer } from "../../../tmux/server.ts";
import type { Agent, Opened, Opening, Prompt } from "../../hosted/agent.ts";
import type { HostedLane } from "../../hosted/lane.ts";
import { Written } from "../../hosted/written.ts";
import type { Billing } from "../../meter.ts";
import type { CodexSettings } from "../settings.ts";
import { AppServer } from "./app-server.ts";
import { idsIn, type RolloutRow } from "./entries.ts";
import { Gateway } from "./gateway.ts";
import { type Home, prepareHome } from "./home.ts";
import { serveLoopback } from "./loopback.ts";
import type { Notification, Thread, Turn } from "./protocol.ts";
import { Relay } from "./relay.ts";
import { restoreHeader } from "./rollout.ts";
import { Screen } from "./screen.ts";
import { openThread, revertTo } from "./threads.ts";
import { titleOf } from "./title.ts";
import { isOverflow, RunningTurn } from "./turn.ts";

/** It has nowhere to run one, and takes that for a fatal error. */
const REOPENED = "The screen was opened again. It exits at a !command, which can't run here.";

const inputOf = ({ id, text, images }: Prompt) => ({
  clientUserMessageId: id,
  input: [
    { type: "text", text, text_elements: [] },
    ...images.map(({ mimeType, data }) => ({ type: "image", url: `data:${mimeType};base64,${data}` })),
  ],
});

/** Codex, as the driver sees it. */
export class CodexAgent implements Agent {
  written: Written<RolloutRow> | undefined;
  readonly retriesEmptyReply = false;
  readonly #lane: HostedLane<CodexSettings>;
  readonly #gateway: Gateway;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  /** Every thread that this process has heard of. */
  readonly #known = new Set<string>();
  #home!: Home;
  #server!: AppServer;
  #screen: Screen | undefined;
  /** Unset while one is being opened. */
  #thread: string | undefined;
  #turn: RunningTurn | undefined;
  #interruptWanted = false;
  #overflowed = false;
  #title = "";
  /** Shown until the next turn. */
  #notice: string | undefined;

  static async start(lane: HostedLane<CodexSettings>, program: string, tmux: TmuxServer): Promise<CodexAgent> {
    const agent = new CodexAgent(lane);
    const { link, host, settings } = lane;
    const loopback = await serveLoopback(lane.tools, new Relay(agent.#gateway));
    const home = prepareHome(program, settings, loopback, link.chat !== undefined);
    agent.#home = home;
    agent.#server = new AppServer(home, { heard: (notification) => agent.#heard(notification), died: host.died });
    if (link.chat?.once) return agent;
    const pane = {
      folder: settings.folder,
      capture: () => tmux.capture(settings.id).catch(() => undefined),
      paste: (text: string) => tmux.paste(settings.id, text),
    };
    lane.on("activity", () => agent.#retitle());
    // Codex shows nothing of a failure that is our verdict, such as an empty reply.
    lane.on("ended", ({ delivery, outcome }) => {
      if (delivery !== null || outcome.state !== "failed") return;
      agent.#notice = outcome.error;
      agent.#retitle();
    });
    agent.#screen = new Screen(home, {
      pane: link.chat ? undefined : pane,
      reopened(cause) {
        void link.note("exited", `${cause}, and is opened again`);
        agent.#notice = REOPENED;
        agent.#retitle();
      },
      ended: (cause) => (cause ? host.died(cause) : void lane.close()),
    });
    return agent;
  }

  private constructor(lane: HostedLane<CodexSettings>) {
    this.#lane = lane;
    this.#gateway = new Gateway(lane, {
      turnOf: (thread) => this.#turnOf(thread),
      account: () => this.#server.request("account/read", {}),
    });
  }

  get billing(): Billing {
    return this.#gateway.billing;
  }

  async open({ id }: Opening): Promise<Opened> {
    const { settings, briefing, activity } = this.#lane;
    const left = this.#thread;
    this.#thread = undefined;
    if (left) await this.#server.request("thread/unsubscribe", { threadId: left });
    const overrides = { cwd: this.#home.cwd, model: settings.access.model, modelProvider: "lane" };
    this.#title = titleOf(briefing.sessionName, activity);
    if (id && !this.#known.has(id)) await this.#restoreHeader(id);
    const thread = await openThread(this.#server, id, this.#title, overrides);
    const objection = this.#gateway.objectionTo(thread.model);
    if (objection) throw new Failure(objection);
    this.#known.add(thread.id);
    this.#followRollout(thread);
    this.#gateway.measured({ model: thread.model, tokens: null });
    await this.#screen?.show(thread.id);
    this.#lane.once("opened", () => {
      this.#thread = thread.id;
      if (thread.running) this.#begun(thread.running);
    });
    return thread;
  }

  async start(prompt: Prompt): Promise<void> {
    this.#interruptWanted = false;
    await this.#server.request("turn/start", { threadId: this.#thread, ...inputOf(prompt) });
  }

  async steer(prompt: Prompt): Promise<void> {
    const turn = this.#turn;
    if (!turn) return;
    const params = { threadId: this.#thread, expectedTurnId: turn.id, ...inputOf(prompt) };
    // It is refused only if the turn has ended, and then the driver sends it with the next.
    await this.#server.request("turn/steer", params).then(
      () => (turn.steered = true),
      () => {},
    );
  }

  interrupt(): void {
    this.#interruptWanted = !this.#turn;
    if (!this.#turn) return;
    // The turn may end by itself first.
    this.#server.request("turn/interrupt", { threadId: this.#thread, turnId: this.#turn.id }).catch(() => {});
  }

  async withdraw(prompt: string): Promise<void> {
    if (!this.#thread) return;
    await revertTo(this.#server, this.#thread, prompt);
    this.#followRollout((await this.#server.request("thread/read", { threadId: this.#thread })).thread);
  }

  async hasDraft(): Promise<boolean> {
    return (await this.#screen?.hasDraft()) ?? false;
  }

  async close(): Promise<void> {
    // Without its server, the screen would clear itself of a draft.
    await this.#screen?.close();
    await this.#server.close();
  }

  async #restoreHeader(id: string): Promise<void> {
    const { storage, link } = this.#lane;
    storage.write(() => restoreHeader(this.#home, id, (loss) => void link.note("conversation", loss)));
    const problem = await storage.written();
    if (problem) throw new Failure(problem);
  }

  #followRollout({ path }: Pick<Thread, "path">): void {
    this.written = path ? new Written(path, idsIn) : undefined;
  }

  #retitle(): void {
    const name = titleOf(this.#lane.briefing.sessionName, this.#lane.activity, this.#notice);
    if (!this.#thread || name === this.#title) return;
    this.#title = name;
    this.#server.request("thread/name/set", { threadId: this.#thread, name }).catch(() => {});
  }

  #heard({ method, params }: Notification): void {
    if (method === "thread/started" || method === "thread/status/changed") {
      const id = method === "thread/started" ? params.thread.id : params.threadId;
      if (this.#thread && !this.#known.has(id)) void this.#follow(id);
    } else if (method === "thread/tokenUsage/updated") {
      this.#gateway.measured({ window: params.tokenUsage.modelContextWindow });
    }
    if (params?.threadId !== this.#thread) return;
    if (method === "turn/started") this.#begun(params.turn);
    else if (method === "item/started") this.#turn?.itemStarted(params.item);
    else if (method === "item/completed") this.#turn?.itemCompleted(params.item);
    else if (method === "turn/completed") this.#ended(params.turn);
  }

  #begun(turn: Turn): void {
    this.#turn = new RunningTurn(turn, this.#lane.host);
    this.#notice = undefined;
    this.#lane.host.started();
    this.#retitle();
    if (this.#interruptWanted) this.interrupt();
    this.#changes.emit("change");
  }

  #ended(turn: Turn): void {
    const { host } = this.#lane;
    const ending = this.#turn?.end(turn, this.#gateway.modelName, this.#overflowed);
    this.#overflowed = isOverflow(turn);
    this.#turn = undefined;
    this.#changes.emit("change");
    if (ending) host.ended(ending);
    // The screen may have been left behind for a draft's sake.
    if (this.#thread) this.#screen?.show(this.#thread).catch((error) => host.died(messageOf(error)));
  }

  /** Goes with a person to the thread that they have opened. Gives false for a side conversation, which is never kept. */
  async #follow(id: string): Promise<boolean> {
    this.#known.add(id);
    const read = await this.#server.request("thread/read", { threadId: id }).catch(() => undefined);
    if (!read || read.thread.ephemeral) return false;
    if (this.#screen) this.#screen.thread = id;
    this.#lane.host.switched(id);
    return true;
  }

  async #turnOf(thread: string): Promise<RunningTurn | undefined> {
    if (thread !== this.#thread && !(await this.#follow(thread))) return undefined;
    while (thread !== this.#thread || !this.#turn) await once(this.#changes, "change");
    return this.#turn;
  }
}
