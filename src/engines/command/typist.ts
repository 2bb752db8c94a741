import { setTimeout as pause } from "node:timers/promises";
import type { Delivery, Outcome } from "../../protocol/lane-methods.ts";
import { messageOf } from "../../system/failure.ts";
import type { TmuxServer } from "../../tmux/server.ts";
import type { Link } from "../link.ts";
import type { Storage } from "../storage.ts";
import { Ledger, type Stage } from "./ledger.ts";
import type { CommandSettings } from "./settings.ts";
import { pasteOf, Terminal } from "./terminal.ts";

/** Agents take an Enter that closely follows text for part of it. A long text takes them longer to read. */
const enterPauseMs = (text: string): number => 250 + text.length / 500;

const failed = (error: string): Outcome => ({ state: "failed", error });

/** Pastes the lane's messages into its pane, in order and each at most once. */
export class Typist {
  readonly #link: Link<unknown>;
  readonly #tmux: TmuxServer;
  readonly #id: string;
  readonly #ledger: Ledger;
  readonly #storage: Storage;
  readonly #terminal = new Terminal();
  #open: string[] = [];
  #queue: Promise<unknown> = Promise.resolve();

  constructor(link: Link<unknown>, tmux: TmuxServer, { id, folder }: CommandSettings, storage: Storage) {
    this.#storage = storage;
    this.#link = link;
    this.#tmux = tmux;
    this.#id = id;
    this.#ledger = new Ledger(folder);
  }

  assign(deliveries: Delivery[]): void {
    const known = this.#open;
    this.#open = deliveries.map(({ id }) => id);
    for (const delivery of deliveries.filter(({ id }) => !known.includes(id))) {
      this.#queue = this.#queue.then(async () => {
        const outcome = await this.#deliver(delivery).catch((error) => failed(this.#inDoubt(messageOf(error))));
        if (outcome) await this.#link.request("lane.turnEnded", { turn: delivery.id, delivery: delivery.id, outcome });
      });
    }
  }

  /** Gives nothing for a message that was cancelled before its paste. */
  async #deliver(delivery: Delivery): Promise<Outcome | undefined> {
    const { id, giveUp, fresh } = delivery;
    const stage = this.#ledger.stageOf(id);
    if (stage) return stage === "submitted" ? this.#submitted() : failed(this.#inDoubt("the lane ended meanwhile"));
    if (giveUp) return failed(giveUp);
    if (fresh) return failed(`Not pasted: only \`orchestrator restart ${this.#id}\` starts a command afresh.`);
    const text = pasteOf(delivery);
    const wanted = () => this.#open.includes(id);
    const problem = await this.#terminal.untilReadyFor(text, wanted);
    if (!wanted()) return undefined;
    if (problem) return failed(`Not pasted. ${problem}`);

    await this.#record(id, "begun");
    if (!wanted()) return undefined;
    await this.#tmux.paste(this.#id, text);
    await pause(enterPauseMs(text));
    // Even if it was cancelled meanwhile: text that is left unsent would mix with the next message.
    await this.#tmux.pressEnter(this.#id);
    await this.#record(id, "submitted");
    return this.#submitted();
  }

  /** Waits for the disk if it must. */
  async #record(delivery: string, stage: Stage): Promise<void> {
    this.#storage.write(() => this.#ledger.record(delivery, stage, this.#open));
    await this.#storage.written();
  }

  #submitted(): Outcome {
    const reply = `Pasted into ${this.#id}, which runs a command and so gives no reply. \`orchestrator peek ${this.#id}\` shows its screen.`;
    return { state: "done", reply, cutOffBy: null, cached: false, toolsUsed: [] };
  }

  #inDoubt(cause: string): string {
    return `The paste may or may not have arrived (${cause}), and is not repeated unless you retry the message.`;
  }
}
