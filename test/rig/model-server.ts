import { EventEmitter, once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { withDeadline } from "./waiting.ts";
import { type Json, type ToolCall, type Turn, type Usage, type Wire, wires } from "./wires.ts";

const KEEP_ALIVE_MS = 100;

export interface ModelRequest {
  /** `performance.now()` on arrival. */
  at: number;
  wire: Wire["name"];
  headers: IncomingHttpHeaders;
  key: string | undefined;
  body: Json;
  model: string;
  system: string;
  messages: Turn[];
  last: Turn;
  /** The names of the tools on offer. */
  tools: string[];
  /** Resolves when the reply has ended or the client has hung up. */
  closed: Promise<void>;
}

export interface StreamedReply {
  text?: string;
  tools?: ToolCall[];
  /** What is left out is counted at four characters a token. */
  usage?: Partial<Usage>;
  finish?: "length";
  /** After the text the stream stays open and never ends. */
  stall?: "silent" | "keep-alive";
  /** After the text the connection is dropped. */
  cut?: boolean;
  /** The text comes again and again, until the client hangs up. */
  endless?: boolean;
  /** The text comes a word at a time, this far apart. */
  dripMs?: number;
}

export interface HttpError {
  status: number;
  message?: string;
  headers?: Record<string, string>;
}

export type Reply = string | StreamedReply | HttpError;
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export const echo = ({ messages }: ModelRequest): string =>
  `re: ${messages.findLast(({ role }) => role === "user")?.text}`;

/** Holds a reply until the test lets it go: `server.script = () => held.hold("done")`, and later `held.open()`. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers<void>();
  return {
    open: () => resolve(),
    opened: promise,
    hold: (reply: Reply): Promise<Reply> => promise.then(() => reply),
  };
}

/** A model provider on loopback that records each request and answers as `script` says. */
export class ModelServer {
  script: Script = echo;
  readonly requests: ModelRequest[] = [];
  readonly #arrivals = new EventEmitter().setMaxListeners(0);
  readonly #faults: unknown[] = [];
  readonly #http = createServer({ noDelay: true, keepAliveTimeout: 0 }, (incoming, response) => {
    this.#serve(incoming, response).catch((error) => {
      if (!incoming.complete) return;
      this.#faults.push(error);
      response.writeHead(400).end(`The test's script threw: ${error}`);
    });
  });

  static async start(): Promise<ModelServer> {
    const server = new ModelServer();
    await once(server.#http.listen(0, "127.0.0.1"), "listening");
    return server;
  }

  /** The base URL for an Anthropic client. */
  get origin(): string {
    return `http://127.0.0.1:${(this.#http.address() as AddressInfo).port}`;
  }

  /** The base URL for an OpenAI client. */
  get apiBase(): string {
    return `${this.origin}/v1`;
  }

  /** The first request, past or future, that matches. A string matches a last message that contains it. */
  request(wanted: string | ((request: ModelRequest) => unknown) = () => true): Promise<ModelRequest> {
    const matches = typeof wanted === "string" ? ({ last }: ModelRequest) => last.text.includes(wanted) : wanted;
    return withDeadline(
      () => `a model request that matches ${wanted}`,
      async (signal) => {
        for (let next = 0; ; next++) {
          if (next === this.requests.length) await once(this.#arrivals, "request", { signal });
          if (matches(this.requests[next])) return this.requests[next];
        }
      },
    );
  }

  /** Rejects if the script ever threw, so that an assertion inside it fails the test. */
  async close(): Promise<void> {
    const closed = once(this.#http.close(), "close");
    this.#http.closeAllConnections();
    await closed;
    if (this.#faults.length > 0) throw this.#faults[0];
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const at = performance.now();
    const wire = wires[new URL(incoming.url ?? "/", this.origin).pathname];
    if (!wire) return void response.writeHead(404).end(`No such endpoint: ${incoming.url}`);
    const closed = new Promise<void>((resolve) => response.once("close", resolve));
    const { headers } = incoming;
    const key = (headers["x-api-key"] as string | undefined) ?? headers.authorization?.replace(/^Bearer /, "");
    const body: Json = await json(incoming);
    const read = wire.read(body);
    const last = read.messages[read.messages.length - 1];
    const request = { at, wire: wire.name, headers, key, body, model: body.model, ...read, last, closed };
    this.requests.push(request);
    this.#arrivals.emit("request");

    const reply = await this.script(request);
    if (typeof reply === "string") return stream(response, wire, request, { text: reply });
    if (!("status" in reply)) return stream(response, wire, request, reply);
    response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
    response.end(JSON.stringify(wire.error(reply.status, reply.message ?? `Scripted error ${reply.status}`)));
  }
}

const tokensIn = (...texts: string[]): number => Math.ceil(texts.reduce((sum, { length }) => sum + length, 0) / 4);

async function stream(response: ServerResponse, wire: Wire, request: ModelRequest, reply: StreamedReply) {
  const { text = "", tools = [], finish, dripMs } = reply;
  const input = tokensIn(request.system, ...request.messages.map((message) => message.text));
  const usage = { input, output: tokensIn(text, JSON.stringify(tools)), cacheRead: 0, ...reply.usage };
  const pieces = (dripMs ? text.split(/(?<= )/) : [text]).filter((piece) => piece !== "");
  const frames = wire.frames({ pieces, tools, usage, finish }, request.model);

  response.writeHead(200, { "content-type": "text/event-stream" }).write(frames.opening);
  for (const piece of frames.pieces) {
    if (dripMs) await Promise.race([delay(dripMs, undefined, { ref: false }), request.closed]);
    response.write(piece);
  }
  if (reply.endless) {
    const timer = setInterval(() => response.writableNeedDrain || response.write(frames.pieces.join("")), 2);
    await request.closed;
    clearInterval(timer);
  } else if (reply.cut) {
    response.write(": cut\n\n", () => response.destroy());
  } else if (reply.stall === "keep-alive") {
    const timer = setInterval(() => response.write(": keep-alive\n\n"), KEEP_ALIVE_MS);
    await request.closed;
    clearInterval(timer);
  } else if (!reply.stall) {
    response.end(frames.closing);
  }
}
