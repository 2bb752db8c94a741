import { addAbortListener } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import type { Activity, LaneCommands, LaneHello, LaneMethod, LaneParams } from "../protocol/lane-methods.ts";
import type { ChatOptions } from "../protocol/methods.ts";
import { Disconnected, dial, type Peer } from "../protocol/peer.ts";
import { PROTOCOL_VERSION } from "../protocol/version.ts";
import { Code, Failure, messageOf } from "../system/failure.ts";
import { CHAT_VARIABLE, SOCKET_VARIABLE, TOKEN_VARIABLE } from "./engine.ts";

const REDIAL_MS = 100;
const RETRY_MS = 1000;

export type LaneHandlers = { [Name in keyof LaneCommands]?: (params: LaneCommands[Name]) => unknown } & {
  /** The supervisor was replaced, and has to be told where the lane stands. */
  reconnected?: () => void;
};

/** A lane's connection to the supervisor. The lane outlives it, so it dials back and repeats what was not answered. */
export class Link<Settings> {
  handlers: LaneHandlers = {};
  /** Set if this is the main agent in a person's terminal, and no lane. */
  readonly chat: ChatOptions | undefined = JSON.parse(process.env[CHAT_VARIABLE] ?? "null") ?? undefined;
  readonly #socket = process.env[SOCKET_VARIABLE] ?? "";
  readonly #token = process.env[TOKEN_VARIABLE] ?? "";
  #connection: Promise<{ peer: Peer; hello: LaneHello<Settings> }>;
  #peer: Peer | undefined;
  #outbox: Promise<unknown> = Promise.resolve();

  constructor() {
    // The agent's tools inherit this process's environment.
    for (const name of [SOCKET_VARIABLE, TOKEN_VARIABLE, CHAT_VARIABLE]) delete process.env[name];
    this.#connection = this.#connect();
  }

  /** Resolves once the supervisor has recorded this process as the lane. Only then may it open the transcript. */
  async hello(): Promise<LaneHello<Settings>> {
    return (await this.#connection).hello;
  }

  /** Requests arrive in order, and are repeated until they are stored. Only a refusal rejects, or `signal`. */
  request<M extends LaneMethod>(method: M, params: LaneParams<M>, signal?: AbortSignal): Promise<unknown> {
    const answer = this.#outbox.then(() => this.#insist(method, params));
    this.#outbox = answer.catch(() => {});
    if (!signal) return answer;
    return new Promise((resolve, reject) => {
      const listener = addAbortListener(signal, () => reject(signal.reason));
      answer.then(resolve, reject).finally(() => listener[Symbol.dispose]());
    });
  }

  /** Skips the outbox, and is dropped while disconnected: only the latest matters, and `lane.ready` repeats it. */
  showActivity(activity: Activity): void {
    this.#peer?.notify("lane.activity", activity);
  }

  async #insist(method: string, params: object): Promise<unknown> {
    for (;;) {
      try {
        return await (await this.#connection).peer.request(method, params);
      } catch (error) {
        if (error instanceof Failure && error.code === Code.badInput) throw error;
        await pause(error instanceof Disconnected ? REDIAL_MS : RETRY_MS);
      }
    }
  }

  async #connect(): Promise<{ peer: Peer; hello: LaneHello<Settings> }> {
    const handle = (method: string, params: unknown) => this.handlers[method as keyof LaneCommands]?.(params as never);
    for (; ; await pause(REDIAL_MS)) {
      let peer: Peer | undefined;
      try {
        peer = await dial(this.#socket, { handle });
        const chat = this.chat && { ...this.chat, env: process.env };
        const greeting = { version: PROTOCOL_VERSION, token: this.#token, pid: process.pid, chat };
        const hello = await peer.request<LaneHello<Settings>>("hello", greeting);
        this.#peer = peer;
        void peer.closed.then(() => this.#reconnect());
        return { peer, hello };
      } catch (error) {
        peer?.close();
        if (error instanceof Failure && error.code === Code.badInput) {
          console.error(messageOf(error));
          process.exit(1);
        }
      }
    }
  }

  async #reconnect(): Promise<void> {
    this.#peer = undefined;
    this.#connection = this.#connect();
    await this.#connection;
    this.handlers.reconnected?.();
  }
}
