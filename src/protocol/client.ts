import { badInput, Code, Failure } from "../system/failure.ts";
import { isRunning } from "../system/processes.ts";
import { findProjectRoot } from "../system/project.ts";
import { readAddress } from "./address.ts";
import type { Hello, PersonMethod, PersonParams, PersonResults } from "./methods.ts";
import { Disconnected, dial, fitsFrame, frameTooLong, type Peer } from "./peer.ts";
import { isRepeatable } from "./repeatable.ts";
import { MAX_FRAME_BYTES, PROTOCOL_VERSION } from "./version.ts";

const HELLO_DEADLINE_MS = 10_000;
const RECONNECT_DEADLINE_MS = 30_000;
const RECONNECT_PAUSE_MS = 25;

export interface Connection {
  peer: Peer;
  hello: Hello;
}

/** From the person's token to the one that a connection shows. */
type TokenFrom = (personToken: string) => string;

/** Connects once, as the person unless told otherwise. Rejects with `Disconnected` if no supervisor listens. */
export async function greet(root: string, tokenFrom?: TokenFrom): Promise<Connection> {
  const address = readAddress(root);
  if (!address) throw new Disconnected();
  const token = tokenFrom?.(address.token) ?? address.token;
  const peer = await dial(address.socket);
  let deadline: NodeJS.Timeout | undefined;
  try {
    const hello = await new Promise<Hello>((resolve, reject) => {
      const silent = `The supervisor did not answer within ${HELLO_DEADLINE_MS / 1000} s. \`orchestrator restart --supervisor\` replaces it.`;
      deadline = setTimeout(() => reject(new Failure(silent, Code.timedOut)), HELLO_DEADLINE_MS);
      peer.request<Hello>("hello", { version: PROTOCOL_VERSION, token }).then(resolve, reject);
    });
    return { peer, hello };
  } catch (error) {
    peer.close();
    throw error;
  } finally {
    clearTimeout(deadline);
  }
}

/** The person's connection to a project's fleet. It rides out a restart of the supervisor. */
export class Client {
  readonly root: string;
  readonly #tokenFrom: TokenFrom | undefined;
  #connection: Promise<Connection> | undefined;
  #closed = false;

  /** `folder` is the project root or any folder below it. Nothing is dialled before the first call. */
  constructor(folder: string = process.cwd(), tokenFrom?: TokenFrom) {
    this.#tokenFrom = tokenFrom;
    this.root = findProjectRoot(folder);
  }

  /** The supervisor's versions and pid. */
  async hello(): Promise<Hello> {
    return (await this.#connect()).hello;
  }

  /** Rejects with a `Failure` whose `code` is the CLI's exit code. */
  async call<M extends PersonMethod>(method: M, params: PersonParams<M>): Promise<PersonResults[M]> {
    const sent = method === "send" ? { ...params, key: (params as PersonParams<"send">).key ?? uniqueKey() } : params;
    return this.request(method, sent, isRepeatable(method, params));
  }

  protected async request<Result>(method: string, params: object, repeatable: boolean): Promise<Result> {
    if (!fitsFrame(params)) throw badInput(frameTooLong(MAX_FRAME_BYTES));
    for (;;) {
      const { peer } = await this.#connect();
      try {
        return await peer.request(method, params);
      } catch (error) {
        if (!(error instanceof Disconnected && repeatable)) throw error;
        // A broken connection is forgotten only then. Asking it again meanwhile would starve the event loop.
        await peer.closed;
      }
    }
  }

  close(): void {
    this.#closed = true;
    this.#connection?.then(
      ({ peer }) => peer.close(),
      () => {},
    );
  }

  #connect(): Promise<Connection> {
    if (this.#closed) return Promise.reject(new Disconnected("The client was closed."));
    const forget = () => {
      this.#connection = undefined;
    };
    if (!this.#connection) {
      this.#connection = this.#greetPatiently();
      this.#connection.then(({ peer }) => peer.closed).then(forget, forget);
    }
    return this.#connection;
  }

  async #greetPatiently(): Promise<Connection> {
    const deadline = Date.now() + RECONNECT_DEADLINE_MS;
    for (;;) {
      try {
        return await greet(this.root, this.#tokenFrom);
      } catch (error) {
        if (!(error instanceof Disconnected)) throw error;
        const address = readAddress(this.root);
        // A supervisor that starts just now records its keeper between our two looks.
        const kept =
          address && (isRunning(address.keeper) || readAddress(this.root)?.keeper.pid !== address.keeper.pid);
        if (this.#closed || !kept || Date.now() > deadline) {
          throw new Disconnected(`The fleet in ${this.root} is not up. Run \`orchestrator up\`.`);
        }
        await new Promise((resolve) => setTimeout(resolve, RECONNECT_PAUSE_MS));
      }
    }
  }
}

// node:crypto would add milliseconds to every command, and a key needs to be unique, not secret.
const uniqueKey = (): string => [Date.now(), process.pid, Math.random()].map((part) => part.toString(36)).join("-");
