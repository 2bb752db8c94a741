// Each request of Codex's to its model passes here. Its protocol has no other way to hold a turn back between two rounds.
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { type Dispatcher, EnvHttpProxyAgent, request as send } from "undici";
import type { ModelFault } from "../../../policy/outage.ts";
import { type Streamed, tokensIn } from "../../../policy/overrun.ts";
import { messageOf } from "../../../system/failure.ts";
import {
  EMPTY_RESPONSE,
  type Finished,
  httpFault,
  type ModelRequest,
  OVERFLOW_RESPONSE,
  streamFilter,
  type TokenCounts,
  tellsOfOverflow,
} from "./responses.ts";

/** They describe one connection, or a body that we have changed or must be able to read. */
const NOT_PASSED = /^(host|connection|keep-alive|transfer-encoding|content-length|accept-encoding)$/;

const passed = <Value>(headers: Record<string, Value>) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_PASSED.test(name)));

const answerWith = (events: string, response: ServerResponse): void =>
  void response.writeHead(200, { "content-type": "text/event-stream" }).end(events);

export interface ModelCall {
  thread: string;
  model: string;
  /** False for a compaction and the like. */
  isTurn: boolean;
}

export interface Destination {
  base: string;
  headers: Record<string, string>;
}

export interface RelayHost {
  destination(): Promise<Destination>;
  /** The request as the model should get it. */
  shape(request: ModelRequest): object;
  /** Resolves when the request may go. `again` has Codex make it anew, with the input that has come since. `never` is for a turn that is being interrupted, and leaves Codex to hang up. */
  admit(call: ModelCall): Promise<"send" | "again" | "never" | { refusal: string }>;
  alive(call: ModelCall): void;
  /** False if the response must be cut. Codex is then interrupted, and hangs up. */
  streamed(call: ModelCall, kind: Streamed, piece: string): boolean;
  finished(call: ModelCall, response: Finished): "show" | "hide";
  /** Codex tells of the failure too, but without the provider's status and the time to come back. */
  refused(call: ModelCall, fault: ModelFault): void;
}

export class Relay {
  readonly #host: RelayHost;
  readonly #dispatcher = new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });

  constructor(host: RelayHost) {
    this.#host = host;
  }

  async serve(path: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const gone = new AbortController();
    response.once("close", () => gone.abort());
    const body = await buffer(request);
    const forward = async (body: string | Buffer) => {
      const { base, headers } = await this.#host.destination();
      return send(base.replace(/\/+$/, "") + path, {
        method: request.method as Dispatcher.HttpMethod,
        headers: { ...passed(request.headers), ...headers },
        body,
        signal: gone.signal,
        dispatcher: this.#dispatcher,
      });
    };
    if (path !== "/responses") {
      const answer = await forward(body);
      return pipeline(answer.body, response.writeHead(answer.statusCode, passed(answer.headers)));
    }

    const asked: ModelRequest = JSON.parse(String(body));
    const { request_kind: kind = "turn" } = JSON.parse(String(request.headers["x-codex-turn-metadata"] ?? "{}"));
    const call = { thread: String(request.headers["thread-id"]), model: asked.model, isTurn: kind === "turn" };
    const verdict = await this.#host.admit(call);
    if (typeof verdict === "object") return void response.writeHead(400).end(verdict.refusal);
    if (verdict === "never") return;
    if (verdict === "again") return answerWith(EMPTY_RESPONSE, response);
    const failed = (error: unknown) => {
      if (gone.signal.aborted) return;
      this.#host.refused(call, { model: asked.model, cause: messageOf(error) || String(error), passing: true });
      if (response.headersSent) response.destroy();
      else response.writeHead(502).end(messageOf(error));
    };
    const sent = JSON.stringify(this.#host.shape(asked));
    await forward(sent)
      .then((answer) => this.#passBack(call, sent, answer, response))
      .catch(failed);
  }

  async #passBack(
    call: ModelCall,
    sent: string,
    answer: Dispatcher.ResponseData,
    response: ServerResponse,
  ): Promise<void> {
    const { statusCode, headers, body } = answer;
    // Codex would follow a redirect by itself, past all that is done here.
    if (statusCode >= 300) {
      const text = await body.text();
      if (statusCode !== 429 && tellsOfOverflow(text)) return answerWith(OVERFLOW_RESPONSE, response);
      this.#host.refused(call, httpFault(call.model, statusCode, headers["retry-after"]?.toString(), text));
      return void response.writeHead(Math.max(statusCode, 400), passed(headers)).end(text);
    }
    let [characters, goesOn] = [0, true];
    // Some servers report no usage, and a stream that breaks ends before it does. Neither may get around a budget.
    const estimate = (): TokenCounts | undefined =>
      characters > 0 ? { input_tokens: tokensIn(sent.length), output_tokens: tokensIn(characters) } : undefined;
    const finish = (finished: Finished) => {
      const counts = finished.counts ?? estimate();
      characters = 0;
      return this.#host.finished(call, { ...finished, counts });
    };
    const filter = streamFilter(finish, (kind, piece) => {
      characters += piece.length;
      goesOn &&= this.#host.streamed(call, kind, piece);
    });
    response.writeHead(statusCode, passed(headers));
    try {
      for await (const piece of body) {
        this.#host.alive(call);
        const filtered = filter(piece);
        if (!goesOn) return;
        response.write(filtered);
      }
      response.end();
    } finally {
      if (characters > 0) finish({ counts: undefined, calls: 0, cutOff: false });
    }
  }
}
