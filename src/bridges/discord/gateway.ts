// Keeps one connection to Discord's gateway, over which new messages arrive.
import {
  type APIMessage,
  GatewayAPI,
  GatewayCloseCodes,
  GatewayDispatchEvents,
  GatewayIntentBits,
} from "@discordjs/core";
import type { REST } from "@discordjs/rest";
import {
  CloseCodes,
  DefaultWebSocketManagerOptions,
  type FetchingStrategyOptions,
  type SessionInfo,
  WebSocketShard,
  type WebSocketShardDestroyOptions,
  WebSocketShardDestroyRecovery,
  WebSocketShardEvents,
} from "@discordjs/ws";
import type { WebSocket } from "ws";
import { clockTime } from "../../system/text.ts";
import type { Running } from "../host.ts";
import { causeOf, LONGEST_PAUSE_MS, pause, pauseAfter } from "../persist.ts";

const INTENTS =
  GatewayIntentBits.Guilds |
  GatewayIntentBits.GuildMessages |
  GatewayIntentBits.DirectMessages |
  GatewayIntentBits.MessageContent;

/** The cure is a switch on Discord's site, of which we get no word. */
const INTENT_PAUSE_MS = 15 * 60_000;
/** Left of the day's 1,000 new sessions. Discord resets the token of a bot that uses them up. */
const SPARE_SESSIONS = 10;

const isGatewayUrl = (url: string): boolean => /^wss?:[^#]+$/.test(url) && URL.canParse(url);

interface Listener {
  /** A new session has begun, so what was written before it will not arrive. */
  began(): void;
  message(message: APIMessage): void;
  tokenRefused(): void;
}

interface Ending {
  code: number | undefined;
  cause: string;
  /** Set if it can be resumed. */
  session: SessionInfo | null;
}

/** A shard that connects once. Left to itself, it would reconnect twice a second for ever, even after `destroy`. */
class Connection extends WebSocketShard {
  readonly ended: Promise<Ending>;
  readonly #state: { session: SessionInfo | null; code?: number; cause?: string };
  #end: ((ending: Ending) => void) | undefined;

  constructor(options: FetchingStrategyOptions, session: SessionInfo | null) {
    const state = { session };
    const context = {
      options,
      retrieveSessionInfo: () => state.session,
      updateSessionInfo: (_: number, latest: SessionInfo | null) => void Object.assign(state, { session: latest }),
      waitForIdentify: async () => {},
    };
    super(context, 0);
    this.#state = state;
    this.ended = new Promise((resolve) => (this.#end = resolve));
    this.on(WebSocketShardEvents.Closed, (code) => (this.#state.code = code));
    this.on(WebSocketShardEvents.SocketError, (error) => (this.#state.cause = causeOf(error)));
    this.on(WebSocketShardEvents.Error, (error) => (this.#state.cause = causeOf(error)));
  }

  override async destroy({ recover, reason }: WebSocketShardDestroyOptions = {}): Promise<void> {
    if (!this.#end) return;
    const resumable = recover === WebSocketShardDestroyRecovery.Resume;
    const { code, cause = reason ?? `closed with code ${code}`, session } = this.#state;
    this.#end({ code, cause, session: resumable ? session : null });
    this.#end = undefined;
    // The library leaves a socket that is still connecting open, and without a listener for its errors.
    const socket = (this as unknown as { connection: WebSocket | null }).connection?.on("error", () => {});
    await super.destroy({ code: resumable ? CloseCodes.Resuming : CloseCodes.Normal });
    socket?.terminate();
  }
}

/** Runs until the bridge stops, and never rejects. */
export async function stayConnected(
  { stop, notice }: Running,
  rest: REST,
  token: string,
  listener: Listener,
): Promise<void> {
  let session: SessionInfo | null = null;

  /** Gives why the connection ended, and how long to stay away if that is not the usual pause. */
  async function connect(): Promise<{ why: string; wait?: number }> {
    const gatewayInformation = await new GatewayAPI(rest).getBot();
    stop.throwIfAborted();
    const { remaining, reset_after } = gatewayInformation.session_start_limit;
    if (!session && remaining <= SPARE_SESSIONS) {
      return { why: "the bot has nearly used up today's sessions", wait: reset_after };
    }
    // The library would throw where nothing can catch it.
    if (![gatewayInformation.url, session?.resumeURL ?? gatewayInformation.url].every(isGatewayUrl)) {
      session = null;
      return { why: "it named no gateway; check discord.apiBase" };
    }
    const options = { ...DefaultWebSocketManagerOptions, token, intents: INTENTS, gatewayInformation, shardCount: 1 };
    const connection = new Connection(options, session);
    connection.on(WebSocketShardEvents.Dispatch, ({ t: type, d: data }) => {
      if (type === GatewayDispatchEvents.MessageCreate) listener.message(data);
      if (type === GatewayDispatchEvents.Ready) listener.began();
      if (type === GatewayDispatchEvents.Ready || type === GatewayDispatchEvents.Resumed) notice("gateway");
    });
    const leave = () => void connection.destroy();
    stop.addEventListener("abort", leave);
    connection.connect().catch(() => {});
    const { code, cause, session: resumable } = await connection.ended;
    stop.removeEventListener("abort", leave);
    session = resumable;
    if (code === GatewayCloseCodes.AuthenticationFailed) listener.tokenRefused();
    if (code !== GatewayCloseCodes.DisallowedIntents) return { why: cause };
    const remedy = "turn it on under Bot in the Developer Portal; `orchestrator restart --supervisor` tries at once";
    return { why: `the bot lacks the Message Content intent; ${remedy}`, wait: INTENT_PAUSE_MS };
  }

  for (let failures = 0; !stop.aborted; failures++) {
    const since = performance.now();
    const { why, wait = 0 } = await connect().catch((error) => ({ why: causeOf(error), wait: 0 }));
    // Time spent connected pays failures off one by one, so no pattern of drops outruns the longest pause.
    const owed = Math.min(failures, Math.ceil(Math.log2(LONGEST_PAUSE_MS / pauseAfter(0))));
    failures = Math.max(0, owed - Math.floor((performance.now() - since) / LONGEST_PAUSE_MS));
    const ms = Math.max(wait, pauseAfter(failures));
    const until = wait > 0 ? `The next try is at ${clockTime(Date.now() + ms)}.` : "It is tried again.";
    notice("gateway", `Discord is not connected: ${why}. ${until}`);
    await pause(ms, stop);
  }
}
