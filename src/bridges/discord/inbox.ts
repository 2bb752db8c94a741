// Takes one channel's messages, each once and in order, whether they arrive live or are found in its history.
import { EventEmitter, once } from "node:events";
import { type APIMessage, MessageType } from "@discordjs/core";
import { Code, isFailure } from "../../system/failure.ts";
import { persist } from "../persist.ts";
import { withDownloads } from "./attachments.ts";
import { type Bridge, channelFault, keyOf, say } from "./bridge.ts";
import { commandIn } from "./commands.ts";
import { HISTORY_PAGE, idAt, isAfter, isFarAhead } from "./history.ts";

/** Live messages that are kept in memory. More are left for history to give. */
const MOST_WAITING = 1000;
/** After so many failed tries at one message's attachments, it is refused, so that later ones get their turn. */
const MOST_DOWNLOADS = 5;

export class Inbox {
  readonly #bridge: Bridge;
  readonly #channel: string;
  readonly #worker: string;
  readonly #news = new EventEmitter();
  /** The newest message that has been dealt with. */
  #last: string;
  /** The newest that history has shown. A live one up to it has been seen there. */
  #readThrough = "0";
  #behind = false;
  readonly #live: APIMessage[] = [];
  #tries = 0;

  /** A channel that is new to the fleet is read from now on. */
  constructor(bridge: Bridge, channel: string, worker: string) {
    this.#bridge = bridge;
    this.#channel = channel;
    this.#worker = worker;
    const { bookmarks } = bridge.host;
    this.#last = bookmarks.get<string>(channel) ?? idAt(Date.now());
    bookmarks.set(channel, this.#last);
    const explain = (error: unknown) => channelFault("take messages from", channel, error);
    void persist(bridge, `inbox ${channel}`, explain, () => this.#step());
  }

  catchUp(): void {
    this.#behind = true;
    this.#news.emit("news");
  }

  arrived(message: APIMessage): void {
    if (this.#live.length < MOST_WAITING) this.#live.push(message);
    else this.#behind = true;
    this.#news.emit("news");
  }

  async #step(): Promise<void> {
    if (!this.#behind && this.#live.length === 0) await once(this.#news, "news", { signal: this.#bridge.stop });
    try {
      if (this.#behind) return await this.#readHistory();
      const [message] = this.#live;
      if (message && isAfter(message.id, this.#readThrough)) await this.#take(message);
      this.#live.shift();
    } catch (error) {
      // History has them all, and with fresh links to their attachments.
      this.#behind = true;
      throw error;
    }
  }

  async #readHistory(): Promise<void> {
    this.#behind = false;
    const page = await this.#bridge.channels.getMessages(this.#channel, { after: this.#last, limit: HISTORY_PAGE });
    for (const message of page.sort((a, b) => (isAfter(a.id, b.id) ? 1 : -1))) {
      await this.#take(message);
      this.#readThrough = message.id;
    }
    this.#behind ||= page.length === HISTORY_PAGE;
  }

  async #take(message: APIMessage): Promise<void> {
    const { host, stop } = this.#bridge;
    stop.throwIfAborted();
    const spot = { channel: this.#channel, message: message.id };
    const answer = this.#isHeard(message) ? await this.#act(message, keyOf(spot)) : undefined;
    stop.throwIfAborted();
    const last = isAfter(message.id, this.#last) || isFarAhead(this.#last, message.id) ? message.id : this.#last;
    await host.commit(() => {
      if (answer) say(this.#bridge, spot, keyOf(spot), answer);
      host.bookmarks.set(this.#channel, last);
    });
    this.#last = last;
    this.#tries = 0;
  }

  #isHeard({ author, webhook_id, type }: APIMessage): boolean {
    const typed = type === MessageType.Default || type === MessageType.Reply;
    return typed && !author.bot && !webhook_id && this.#bridge.settings.allowUsers.includes(author.id);
  }

  /** Gives what is to be said at once, if anything. Throws if it is worth trying again. */
  async #act({ content: text, attachments, author }: APIMessage, key: string): Promise<string | undefined> {
    const { host, channels, stop } = this.#bridge;
    const to = this.#worker;
    try {
      const command = commandIn(text);
      if (command) return await command(this.#bridge, author.id);
      if (host.wasSent(to, key)) return undefined;
      const limits = { maxMediaSize: host.maxMediaSize(to), lastTry: ++this.#tries >= MOST_DOWNLOADS, stop };
      const send = (files: string[]) => host.send({ to, text, files, key });
      const obstacles = await withDownloads(attachments, limits, () => host.makeDownloadFolder(to), send);
      if (obstacles.length > 0) return `Queued, but ${obstacles.join("; ")}`;
      channels.showTyping(this.#channel).catch(() => {});
      return undefined;
    } catch (error) {
      if (isFailure(error) && error.code === Code.badInput) return `Not taken: ${error.message}`;
      throw error;
    }
  }
}
