// What a person's client may ask. The schemas check parameters in the supervisor; clients import only the types.
import * as z from "zod";
import type { Flags } from "../manifest/types.ts";
import type { Change } from "../worktree/change.ts";
import type { Approval, Uncounted } from "./lane-methods.ts";
import { type MemoryResults, memoryParams } from "./memory-methods.ts";
import { type ScheduleResults, scheduleParams } from "./schedule-methods.ts";
import { type SettingResults, settingParams } from "./setting-methods.ts";
import { type ViewResults, viewParams } from "./view-methods.ts";
import { type WorktreeResults, worktreeParams } from "./worktree-methods.ts";

const worker = z.string().min(1);
const id = z.string().min(1);
const environment = z.record(z.string(), z.string().optional());
const page = {
  after: z.int().min(0).optional(),
  since: z.iso.datetime().optional(),
  last: z.int().min(1).optional(),
  wait: z.boolean().optional(),
  worker: worker.optional(),
};

const flags = z.strictObject({
  profile: z.string().optional(),
  values: z.array(z.strictObject({ flag: z.string(), key: z.string(), text: z.string() })),
});
const chatOptions = z.object({
  flags: flags.optional(),
  once: z.boolean(),
  unattended: z.boolean(),
  /** It is the person's own Pi, which has loaded us as a package. */
  guest: z.boolean().optional(),
});
export type ChatOptions = z.infer<typeof chatOptions>;

export const helloParams = z.object({
  version: z.int(),
  token: z.string(),
  pid: z.int().min(2).optional(),
  chat: chatOptions.extend({ env: environment }).optional(),
});

export const personParams = {
  ...scheduleParams,
  ...memoryParams,
  ...settingParams,
  ...viewParams,
  ...worktreeParams,
  status: z.strictObject({}),
  untrusted: z.strictObject({ workers: z.array(worker).optional() }),
  up: z.strictObject({
    workers: z.array(worker).optional(),
    env: environment.optional(),
    trust: z.boolean().optional(),
    keepStopped: z.boolean().optional(),
    flags: flags.optional(),
  }),
  down: z.strictObject({ workers: z.array(worker).optional() }),
  restart: z.strictObject({
    workers: z.array(worker).min(1),
    env: environment.optional(),
    fresh: z.boolean().optional(),
    flags: flags.optional(),
  }),
  chat: z.strictObject({ env: environment, flags: flags.optional(), trust: z.boolean().optional() }),
  mainAccess: z.strictObject({}),
  /** `from` is where relative paths start, if not at the project root. */
  run: z.strictObject({
    text: z.string(),
    env: environment.optional(),
    flags: flags.optional(),
    from: z.string().startsWith("/").optional(),
  }),
  endRun: z.strictObject({}),
  bootstrap: z.strictObject({}),
  addWorker: z.strictObject({ purpose: z.string().trim().min(1).max(2000) }),
  wipe: z.strictObject({ worker, dryRun: z.boolean().optional() }),
  usage: z.strictObject({ worker: worker.optional(), since: z.iso.date().optional() }),
  handOver: z.object({ successor: z.int().min(2).optional() }),
  send: z.strictObject({
    to: z.array(worker).min(1),
    text: z.string(),
    files: z.array(z.string().startsWith("/")).max(100).optional(),
    key: z.string().min(1).max(200).optional(),
    steer: z.boolean().optional(),
    fresh: z.boolean().optional(),
  }),
  wait: z.strictObject({ id, chain: z.boolean().optional(), obstacle: z.string().nullable().optional() }),
  queue: z.strictObject({ worker: worker.optional(), all: z.boolean().optional(), after: page.after }),
  cancel: z.strictObject({ id }),
  retry: z.strictObject({ id: id.optional(), failed: z.boolean().optional() }),
  interrupt: z.strictObject({ worker }),
  resume: z.strictObject({ worker }),
  approvals: z.strictObject({}),
  decide: z.strictObject({ id, approved: z.boolean() }),
  peek: z.strictObject({ worker }),
  locate: z.strictObject({ worker: worker.optional() }),
  reports: z.strictObject(page),
  events: z.strictObject(page),
};

export type PersonMethod = keyof typeof personParams;
export type PersonParams<M extends PersonMethod> = z.infer<(typeof personParams)[M]>;

export interface PersonResults extends MemoryResults, ScheduleResults, SettingResults, ViewResults, WorktreeResults {
  status: Status;
  untrusted: { worker: string; cwd: string }[];
  up: Started;
  down: { stopped: string[] };
  restart: Started;
  chat: { argv: string[]; env: Record<string, string>; cwd: string; askTrust: boolean; notices: string[] };
  mainAccess: { socket: string; token: string };
  run: { message: Message; model: string | null; notices: string[] };
  /** `closing` says that the supervisor was there only for runs, and now ends. */
  endRun: { closing: boolean };
  bootstrap: { files: string[] };
  addWorker: { id: string };
  wipe: { messages: number; open: number; reports: number; schedules: number; subagents: string[]; paths: string[] };
  usage: UsageRow[];
  handOver: null;
  send: { messages: Message[]; notices: string[] };
  wait: Waited;
  queue: Page<QueuedMessage>;
  cancel: Message;
  retry: Message[];
  interrupt: { interrupted: boolean };
  resume: Started & { released: number; resumed: boolean };
  approvals: WaitingApproval[];
  decide: WaitingApproval;
  peek: { screen: string };
  locate: { socket: string; session: string; window: string; pane: string; path: string };
  reports: Page<Report>;
  events: Page<FleetEvent>;
}

export interface Hello {
  /** Of the protocol. */
  version: number;
  /** Of the package. */
  release: string;
  pid: number;
}

export type LaneState =
  | "disabled"
  | "stopped"
  | "starting"
  | "idle"
  | "working"
  | "blocked"
  | "sleeping"
  | "backoff"
  | "failed"
  | "unreachable";

export interface WorkerStatus {
  id: string;
  /** The worker whose replica it is. */
  pool: string | null;
  /** The machine that runs it, in a cluster. */
  host: string | null;
  title: string;
  emoji: string | null;
  state: LaneState;
  /** Why the lane makes no progress, or what else a person should know. */
  reason: string | null;
  /** When it entered this state. */
  since: string;
  /** When it began what it does now: a turn, a tool call or a wait. */
  activitySince: string;
  /** The start of the message that it works on. */
  task: string | null;
  needsPerson: boolean;
  /** Why its commands are not held to its folder, or null if they are. */
  unconfined: string | null;
  pid: number | null;
  pane: string | null;
  cwd: string | null;
  /** These three are null without a worktree, and the last two until that has been made. */
  branch: string | null;
  into: string | null;
  /** As of the end of its last turn or landing. */
  change: Change | null;
  model: string | null;
  queued: number;
  held: number;
  restarts: number;
  contextPercent: number | null;
  tokensToday: number;
  /** In dollars, for the responses whose price is known. Null if there are none. */
  costToday: number | null;
  /** What `up` or `restart` gave it on the command line. */
  flags: Flags | null;
}

export interface Status {
  supervisor: { pid: number; socket: string; release: string };
  tmux: { socket: string; session: string };
  /** Set while the saved manifest is broken and the last good one is in force. */
  manifestError: string | null;
  notices: string[];
  workers: WorkerStatus[];
  /** The mail that none of a pool's lanes has taken yet. */
  pools: { id: string; queued: number; held: number }[];
  /** The models that the default maxDailyCost can't count. Empty once the user has set one. */
  uncounted: Uncounted[];
}

export interface Started {
  /** What has failed besides lanes. */
  errors?: string[];
  workers: WorkerStatus[];
  notices: string[];
}

export type MessageState = "queued" | "held" | "running" | "done" | "failed" | "cancelled";

export interface Message {
  id: string;
  from: string;
  to: string;
  text: string;
  state: MessageState;
  reply: string | null;
  /** The setting that ended the turn early. */
  cutOffBy: string | null;
  /** The reply came from the response cache. */
  cached: boolean;
  error: string | null;
  chain: string;
  at: string;
}

export interface QueuedMessage extends Message {
  waitingOn: string | null;
}

export interface Waited {
  message: Message;
  ended: boolean;
  /** What the message, or its chain, waits on other than work. */
  obstacle: string | null;
  /** For an ended chain: the recipient's last reply, if it had later turns in it. */
  conclusion: string | null;
  /** For an ended chain: its other messages that failed, were cancelled or were cut off. */
  unfinished: Message[];
}

export interface Report {
  id: string;
  from: string;
  text: string;
  at: string;
}

export interface FleetEvent {
  seq: number;
  at: string;
  type: string;
  worker: string | null;
  message: string | null;
  detail: string;
}

export interface Page<Item> {
  items: Item[];
  /** Pass it as `after` for the next page. */
  cursor: number;
  more: boolean;
}

export interface UsageRow {
  /** Local, as YYYY-MM-DD. */
  day: string;
  worker: string;
  model: string;
  responses: number;
  /** Prompt tokens, those that the provider had cached included. */
  input: number;
  output: number;
  tokens: number;
  /** In dollars. Null where the price is not known. */
  cost: number | null;
}

export type WaitingApproval = Approval & { worker: string };
