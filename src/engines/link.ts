import { addAbortListener } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import type { Activity, LaneCommands, LaneHello, LaneMethod, LaneParams } from "../protocol/lane-methods.ts";
import type { MainMethod, MainParams, MainResults } from "../protocol/main-methods.ts";
import type { ChatOptions } from "../protocol/methods.ts";
import { Disconnected, dial, fitsFrame, frameTooLong, type Peer } from "../protocol/peer.ts";
import { MAX_FRAME_BYTES, PROTOCOL_VERSION } from "../protocol/version.ts";
import { badInput, Code, Failure, messageOf } from "../system/failure.ts";
import { CHAT_VARIABLE, SOCKET_VARIABLE, TOKEN_VARIABLE } from "./engine.ts";

const REDIAL_MS = 100;
const RETRY_MS = 1000;
/** So many fit a frame, however many of them JSON has to escape. */
const KEPT_CHARACTERS = 1_000_000;

export type LaneHandlers = { [Name in keyof LaneCommands]?: (params: LaneCommands[Name]) => unknown } & {
  /** The supervisor was replaced, and has to be told where the lane stands. */
  reconnected?: () => void;
};

/** Where and as whom a link dials. */
interface Access {
  socket: string;
  token: string;
  chat: ChatOptions | undefined;
}

/** On `globalThis`, where another bundle in this process can see it. */
const OUR_AGENT = Symbol.for("orchestrator.agent");

/** Whether this process is a lane or `chat`. */
export const isOurAgent = (): boolean => OUR_AGENT in globalThis;

function takeAccessFromEnvironment(): Access {
  const { [SOCKET_VARIABLE]: socket = "", [TOKEN_VARIABLE]: token = "", [CHAT_VARIABLE]: chat } = process.env;
  // The agent's tools inherit this process's environment.
  for (const name of [SOCKET_VARIABLE, TOKEN_VARIABLE, CHAT_VARIABLE]) delete process.env[name];
  Object.assign(globalThis, { [OUR_AGENT]: true });
  return { socket, token, chat: chat ? JSON.parse(chat) : undefined };
}

/** A lane's connection to the supervisor. The lane outlives it, so it dials back and repeats what was not answered. */
export class Link<Settings> {
  handlers: LaneHandlers = {};
  /** Set if this is the main agent in a person's terminal, and no lane. */
  readonly chat: ChatOptions | undefined;
  readonly #socket: string;
  readonly #token: string;
  readonly #closing = new AbortController();
  /** Aborts when the link is closed for good. Its reason is the `Failure` that later requests reject with. */
  readonly closed = this.#closing.signal;
  #connection: Promise<{ peer: Peer; hello: LaneHello<Settings> }>;
  #peer: Peer | undefined;
  #outbox: Promise<unknown> = Promise.resolve();

  constructor({ socket, token, chat }: Access = takeAccessFromEnvironment()) {
    this.#socket = socket;
    this.#token = token;
    this.chat = chat;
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

  /** A reply that the socket can't carry is cut, so that its message still ends. */
  endTurn(report: LaneParams<"lane.turnEnded">): Promise<unknown> {
    const { outcome } = report;
    if (fitsFrame(report)) return this.request("lane.turnEnded", report);
    const start = (text: string) => text.slice(0, KEPT_CHARACTERS).toWellFormed();
    const cut =
      outcome.state === "done"
        ? { ...outcome, reply: start(outcome.reply), cutOffBy: outcome.cutOffBy ?? "the size limit" }
        : { ...outcome, error: start(outcome.error) };
    return this.request("lane.turnEnded", { ...report, outcome: cut });
  }

  /** As `request`, but it skips the outbox, since its answer may take hours. */
  requestAside<M extends LaneMethod>(method: M, params: LaneParams<M>): Promise<unknown> {
    return this.#insist(method, params);
  }

  /** These skip the outbox too. */
  askAsMain<M extends MainMethod>(method: M, params: MainParams<M>): Promise<MainResults[M]> {
    return this.#insist(method, params) as Promise<MainResults[M]>;
  }

  /** For the timeline. It never rejects: with the link closed there is none. */
  async note(type: LaneParams<"lane.note">["type"], detail: string): Promise<void> {
    await this.request("lane.note", { type, detail }).catch(() => {});
  }

  close(reason: string): void {
    this.#closing.abort(new Failure(reason, Code.badInput));
    this.#peer?.close();
  }

  /** Skips the outbox, and is dropped while disconnected: only the latest matters, and `lane.ready` repeats it. */
  showActivity(activity: Activity): void {
    this.#peer?.notify("lane.activity", activity);
  }

  async #insist(method: string, params: object): Promise<unknown> {
    // The supervisor would hang up on it, each time that it was repeated.
    if (!fitsFrame(params)) throw badInput(frameTooLong(MAX_FRAME_BYTES));
    for (;;) {
      this.closed.throwIfAborted();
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
      this.closed.throwIfAborted();
      let peer: Peer | undefined;
      try {
        peer = await dial(this.#socket, { handle });
        const chat = this.chat && { ...this.chat, env: process.env };
        const greeting = { version: PROTOCOL_VERSION, token: this.#token, pid: process.pid, chat };
        const hello = await peer.request<LaneHello<Settings>>("hello", greeting);
        this.closed.throwIfAborted();
        this.#peer = peer;
        void peer.closed.then(() => this.#reconnect());
        return { peer, hello };
      } catch (error) {
        peer?.close();
        if (error instanceof Failure && error.code === Code.badInput) {
          // The process is not ours to end.
          if (this.chat?.guest) {
            this.close(messageOf(error));
            throw error;
          }
          console.error(messageOf(error));
          process.exit(1);
        }
      }
    }
  }

  #reconnect(): void {
    this.#peer = undefined;
    this.#connection = this.#connect();
    // It rejects only once the link is closed.
    this.#connection.then(
      () => this.handlers.reconnected?.(),
      () => {},
    );
  }
}
