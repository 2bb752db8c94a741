import { connect, type Socket } from "node:net";
import {
  createJSONRPCErrorResponse,
  isJSONRPCResponse,
  JSONRPCClient,
  JSONRPCErrorCode,
  JSONRPCErrorException,
  JSONRPCServer,
} from "json-rpc-2.0";
import { Code, Failure, isFailure, messageOf } from "../system/failure.ts";
import { MAX_FRAME_BYTES } from "./version.ts";

/** The other side went away before it answered, so the request may or may not have taken effect. */
export class Disconnected extends Failure {
  constructor(message = "The connection to the supervisor was lost.") {
    super(message, Code.notUp);
  }
}

interface PeerOptions {
  /** Answers the other side's requests. A `Failure` that it throws arrives there with its code. */
  handle?: (method: string, params: unknown) => unknown;
  /** A longer line is refused, and ends the connection. */
  maxFrameBytes?: number;
}

const LINE_FEED = 0x0a;
/** Room for the JSON-RPC envelope around the parameters. */
const ENVELOPE_BYTES = 200;

/** One end of a JSON-RPC 2.0 connection with one value a line. Either end may ask. */
export class Peer {
  readonly closed: Promise<void>;
  readonly #socket: Socket;
  readonly #unanswered = new Set<() => void>();
  readonly #client = new JSONRPCClient((request) => this.#write(request));
  readonly #server = new JSONRPCServer({ errorListener: () => {} });

  constructor(socket: Socket, { handle, maxFrameBytes = Number.POSITIVE_INFINITY }: PeerOptions = {}) {
    this.#socket = socket;
    this.#server.mapErrorToJSONRPCErrorResponse = (id, error) =>
      createJSONRPCErrorResponse(
        id,
        isFailure(error) || error instanceof JSONRPCErrorException ? error.code : JSONRPCErrorCode.InternalError,
        messageOf(error),
      );
    if (handle) {
      this.#server.handleMethodNotFound = async ({ id, method, params }) => {
        const result = (await handle(method, params ?? {})) ?? null;
        return id === undefined ? null : { jsonrpc: "2.0", id, result };
      };
    }
    this.#readFrames(maxFrameBytes);
    // Every error is followed by "close", which is where it is handled.
    socket.on("error", () => {});
    this.closed = new Promise((resolve) => socket.once("close", () => resolve()));
  }

  /** Rejects with a `Failure`: `Disconnected` if the connection ends first. */
  request<Result>(method: string, params: object = {}): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#socket.destroyed) return reject(new Disconnected());
      const lost = () => reject(new Disconnected());
      this.#unanswered.add(lost);
      this.#client.request(method, params).then(
        (result) => {
          this.#unanswered.delete(lost);
          resolve(result);
        },
        (error: JSONRPCErrorException) => {
          this.#unanswered.delete(lost);
          reject(new Failure(error.message, failureCode(error.code)));
        },
      );
    });
  }

  notify(method: string, params: object = {}): void {
    this.#client.notify(method, params);
  }

  close(): void {
    this.#socket.destroySoon();
  }

  #write(value: unknown): void {
    if (this.#socket.writable) this.#socket.write(`${JSON.stringify(value)}\n`);
  }

  /** Splits on LF bytes only: `node:readline` also splits on U+2028, which is legal inside JSON. */
  #readFrames(maxFrameBytes: number): void {
    let pieces: Buffer[] = [];
    let size = 0;
    const read = (chunk: Buffer) => {
      for (let start = 0; start < chunk.length; ) {
        const end = chunk.indexOf(LINE_FEED, start);
        const piece = chunk.subarray(start, end < 0 ? undefined : end);
        pieces.push(piece);
        size += piece.length;
        if (size > maxFrameBytes) {
          this.#socket.off("data", read);
          this.#write(createJSONRPCErrorResponse(null, Code.badInput, frameTooLong(maxFrameBytes)));
          this.#socket.end();
          return;
        }
        if (end < 0) return;
        void this.#receive(Buffer.concat(pieces).toString());
        pieces = [];
        size = 0;
        start = end + 1;
      }
    };
    this.#socket.on("data", read);
    this.#socket.once("close", () =>
      // Answers that arrived with the last bytes go first.
      setImmediate(() => {
        for (const lost of this.#unanswered) lost();
      }),
    );
  }

  async #receive(line: string): Promise<void> {
    if (line.trim() === "") return;
    try {
      const value = JSON.parse(line);
      if (isJSONRPCResponse(value)) return this.#client.receive(value);
      const response = await this.#server.receive(value);
      if (response) this.#write(response);
    } catch (error) {
      const code = error instanceof SyntaxError ? JSONRPCErrorCode.ParseError : JSONRPCErrorCode.InvalidRequest;
      this.#write(createJSONRPCErrorResponse(null, code, "Each line must be one JSON-RPC 2.0 value."));
    }
  }
}

/** Whether the supervisor would read a request with these parameters. */
export const fitsFrame = (params: object): boolean =>
  Buffer.byteLength(JSON.stringify(params)) + ENVELOPE_BYTES <= MAX_FRAME_BYTES;

export const frameTooLong = (limit: number): string =>
  `The request is over the limit of ${limit / 1024 / 1024} MiB. Put long text in a file and name that file.`;

function failureCode(code: number): Code {
  if (code === JSONRPCErrorCode.InvalidParams) return Code.badInput;
  return Object.values(Code).find((known) => known === code) ?? Code.failed;
}

/** Rejects with `Disconnected` if nothing listens there. */
export function dial(path: string, options?: PeerOptions): Promise<Peer> {
  return new Promise((resolve, reject) => {
    const socket = connect(path, () => resolve(new Peer(socket, options)));
    socket.once("error", () => reject(new Disconnected()));
  });
}
