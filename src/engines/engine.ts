import { randomUUID } from "node:crypto";
import type { Environment, Worker } from "../manifest/types.ts";
import type { TmuxAddress } from "../tmux/server.ts";

/** The environment variables through which a lane finds and names itself to the supervisor. */
export const SOCKET_VARIABLE = "ORCHESTRATOR_SOCKET";
export const TOKEN_VARIABLE = "ORCHESTRATOR_TOKEN";

/** Set by `chat`, to a `ChatOptions` as JSON. */
export const CHAT_VARIABLE = "ORCHESTRATOR_CHAT";
/** Where the process behind `chat -m` writes its `Outcome`. An extension may print to stdout. */
export const OUTCOME_FD = 3;

export interface LaneContext {
  worker: Worker;
  root: string;
  /** The folder that holds the sockets of all this user's fleets. */
  sockets: string;
  /** The lane's own folder in the state folder. */
  folder: string;
  /** The person's environment, as of the latest `up`, under the worker's `shellEnv`. */
  env: Environment;
  /** The person's answer on loading the code and settings in the worker's folder, if they were asked. */
  trust: boolean | undefined;
  tmux(): TmuxAddress;
  /** PATH without what any agent can write to. */
  trustedPath(): string;
}

/** What is known of a lane with no fleet running, as in `doctor`. */
export type Prospect = Pick<LaneContext, "worker" | "env" | "trustedPath">;

/** The name of a conversation that does not exist yet. It is the same for every engine, since a worker may change its. */
export const newTranscript = (): string => `${new Date().toISOString().replace(/[:.]/g, "-")}_${randomUUID()}.jsonl`;

/**
 * The supervisor's half of an engine. The other half is the program that `command` starts, which dials the socket
 * and speaks `protocol/lane-methods.ts`.
 */
export interface Engine<Settings extends object = object> {
  command(context: LaneContext): { argv: string[]; env: Record<string, string> };
  /** What the lane is told at `hello`. A change to it restarts the lane, so it holds nothing that can change live. */
  settings(context: LaneContext): Settings;
  /** Whether the worker's folder holds code or settings that are left unloaded; `undecided` if nobody has said no. */
  withheld?(context: LaneContext): "undecided" | "refused" | undefined;
  /** Why the lane must not start, with the remedy: a missing install, or a safety setting that can't be enforced. */
  unfit?(context: Prospect): string | undefined;
  /** What a person who starts the lane should know, such as a tuning setting that has no effect on this engine. */
  notices?(context: Prospect): string[];
  /** Its process can't be ended and brought back unnoticed, so it never sleeps and is outside maxAwake. */
  staysAwake?: true;
  /** Its models are Pi's, so Pi can tell whether each has a key. */
  piModels?: true;
  /** Why no setting can confine its lanes. */
  unconfined?(worker: Worker): string;
  hasTranscript(context: LaneContext, transcript: string): boolean;
}
