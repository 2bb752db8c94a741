// The socket: who is calling, and which methods are theirs.
import { setMaxListeners } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { JSONRPCErrorCode, JSONRPCErrorException } from "json-rpc-2.0";
import * as z from "zod";
import { laneParams } from "../protocol/lane-methods.ts";
import { mainParams } from "../protocol/main-methods.ts";
import { type Hello, helloParams, personParams } from "../protocol/methods.ts";
import { Peer } from "../protocol/peer.ts";
import { MAX_FRAME_BYTES, PROTOCOL_VERSION } from "../protocol/version.ts";
import { visitorParams } from "../protocol/visitor-methods.ts";
import { packageVersion } from "../system/build.ts";
import { badInput, Failure, isFailure } from "../system/failure.ts";
import { fileProblem } from "../system/storage-error.ts";
import { admitChat } from "./api/chat.ts";
import { admitLane } from "./api/lane.ts";
import { personMethods } from "./api/person.ts";
import { visitorMethods } from "./api/visitor.ts";
import type { Supervisor } from "./supervisor.ts";
import { identityOf } from "./tokens.ts";
import { MAIN } from "./wording.ts";

/** These never change, so that any version can see, stop and replace any other. */
const ACROSS_VERSIONS = ["status", "down", "handOver"];

type Call = (method: string, params: unknown) => unknown;

function checked<Params>(schema: z.ZodType<Params>, params: unknown): Params {
  const parsed = schema.safeParse(params);
  if (parsed.success) return parsed.data;
  throw new JSONRPCErrorException(z.prettifyError(parsed.error), JSONRPCErrorCode.InvalidParams);
}

/** Looks a method up, checks its parameters and runs it. */
function caller(schemas: Record<string, z.ZodType>, handlers: Record<string, (params: never) => unknown>): Call {
  return (method, params) => {
    const schema = Object.hasOwn(schemas, method) ? schemas[method] : undefined;
    if (!schema)
      throw new JSONRPCErrorException(`No method ${method} for this token.`, JSONRPCErrorCode.MethodNotFound);
    return handlers[method]?.(checked(schema, params) as never);
  };
}

function accept(supervisor: Supervisor, socket: Socket): void {
  const left = new AbortController();
  setMaxListeners(0, left.signal);
  let call: Call | undefined;

  function hello(params: unknown): unknown {
    const { version, token, pid, chat } = checked(helloParams, params);
    const identity = identityOf(token, supervisor.place.token);
    if (!identity) throw badInput("That token is not known here.");
    const greeting: Hello = { version: PROTOCOL_VERSION, release: packageVersion(), pid: process.pid };
    const outdated = version !== PROTOCOL_VERSION;
    if (identity.role === "lane") {
      const isChat = identity.worker === MAIN && chat !== undefined;
      const { methods, welcome } = isChat
        ? admitChat(supervisor, peer, chat, { pid, left: left.signal })
        : admitLane(supervisor, peer, { ...identity, pid, outdated });
      call = caller(isChat ? { ...laneParams, ...mainParams } : laneParams, methods);
      return supervisor.store.db.durable().then(() => ({ ...greeting, ...welcome }));
    }
    const anyMethod =
      identity.role === "visitor"
        ? caller(visitorParams, visitorMethods(supervisor, identity.id, left.signal))
        : caller(personParams, personMethods(supervisor, left.signal));
    call = (method, params) => {
      if (!outdated || ACROSS_VERSIONS.includes(method)) return anyMethod(method, params);
      throw new Failure(
        `The supervisor (version ${greeting.release}) speaks protocol ${PROTOCOL_VERSION}, and this client ${version}. ` +
          "Run `orchestrator restart --supervisor`; the lanes keep working.",
      );
    };
    return greeting;
  }

  async function handle(method: string, params: unknown): Promise<unknown> {
    try {
      if (call) return await call(method, params);
      if (method !== "hello") throw badInput("The first request must be hello, with the version and a token.");
      return await hello(params);
    } catch (thrown) {
      const problem = fileProblem(thrown);
      const error = problem ? new Failure(problem) : supervisor.store.db.explain(thrown);
      const expected = isFailure(error) || error instanceof JSONRPCErrorException || left.signal.aborted;
      if (!expected) void supervisor.log.write(error);
      throw error;
    }
  }

  const peer: Peer = new Peer(socket, { handle, maxFrameBytes: MAX_FRAME_BYTES });
  void peer.closed.then(() => left.abort());
}

export const serve = (supervisor: Supervisor): Server =>
  createServer((socket) => accept(supervisor, socket)).listen(supervisor.place.socket);
