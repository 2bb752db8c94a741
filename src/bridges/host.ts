// All that a bridge inside the supervisor knows of the fleet.
import type { Occasion } from "../manifest/bridge-types.ts";
import type { Environment } from "../manifest/types.ts";
import type { FleetEvent, LaneState, Message, WaitingApproval, WorkerStatus } from "../protocol/methods.ts";
import type { KeyValues } from "../store/key-values.ts";
import type { Outbox } from "../store/outbox.ts";

/** A bridge's bundle exports this as `start`. It must not throw later, since that would end the supervisor. */
export type StartBridge<Host, Settings> = (host: Host, settings: Settings, running: Running) => void;

/** The notifier exports this as `announce`. It rings the bell and tells the desktop, once. */
export type Announce = (host: NotifyHost, reports: FiledReport[], stop: AbortSignal) => Promise<void>;

export interface Running {
  /** Aborts when the bridge must stop. From then on it changes nothing. */
  stop: AbortSignal;
  /** What `status` says of it, by a topic of its choice. No text withdraws the notice. */
  notice(topic: string, text?: string): void;
}

interface Host {
  bookmarks: KeyValues;
  outbox: Outbox;
  /** The `seq` of the newest event and report when the bridge's settings took effect. */
  began: { event: number; report: number };
  /** The next events on disk, as soon as there is one. */
  events(after: number, stop: AbortSignal): Promise<FleetEvent[]>;
  /** The reports after that `seq` that had been filed by that time, oldest first. */
  reports(after: number, until: string): FiledReport[];
  /** The manifest's name for the worker that a lane is, or is a replica or subagent of. */
  workerOf(lane: string): string;
  /** Makes a change whole or not at all, and resolves once it is on disk. */
  commit(change: () => void): Promise<void>;
}

export interface FiledReport {
  seq: number;
  id: string;
  worker: string;
  chain: string;
  /** The message whose reply it is, unless it was made with a tool or in a typed turn. */
  replyOf: string | undefined;
  /** Set if it is timed work for the main agent. */
  reminder: { schedule: string; prompt: string } | undefined;
  text: string;
}

export interface ChainedMessage extends Message {
  /** Whether it tells a lane how its own request ended. */
  isOutcome: boolean;
  /** The message that began its chain, if the person sent that one with a key. */
  origin: { key: string; to: string } | undefined;
}

export interface DiscordHost extends Host {
  /** As the person. Gives what the message waits on, other than work. */
  send(message: { to: string; text: string; files: string[]; key: string }): Promise<string[]>;
  wasSent(to: string, key: string): boolean;
  maxMediaSize(worker: string): number;
  /** A new folder for files that are to be sent to the worker. The caller removes it. */
  makeDownloadFolder(worker: string): Promise<string>;
  message(id: string): ChainedMessage | undefined;
  /** The message that the lane, or the one whose subagent it is, works on, or else the next in its queue. */
  current(lane: string): ChainedMessage | undefined;
  /** Whether its lane reported that very text with a tool while it worked on the message. */
  reportedDuring(message: Message, text: string): boolean;
  lanes(): WorkerStatus[];
  stateOf(lane: string): LaneState;
  /** Those that the lane is known to wait on now. */
  approvalsOf(lane: string): WaitingApproval[];
  /** Gives lanes that are dialling back a moment to do so. */
  approvals(): Promise<WaitingApproval[]>;
  decide(id: string, approved: boolean): Promise<unknown>;
  /** Adds to the timeline. */
  note(detail: string, worker?: string): void;
}

export type Troubles = Partial<Record<Occasion, string>>;

export interface NotifyHost extends Host {
  fleetName(): string;
  laneIds(): string[];
  /** Whether another machine runs this lane or pool. */
  isFar(worker: string): boolean;
  /** Why a lane needs a person now. Nothing while it starts or dials back, when that is not known. */
  troublesOf(lane: string): Troubles | undefined;
  /** Whether the Discord bridge posts this lane's reports to that channel already. */
  reportsTo(lane: string, channel: string): boolean;
  /** Whether the report with this `seq` is unread, and no main agent is open to show it. */
  isUnattended(report: number): boolean;
  /** The devices of the terminals that are attached to the fleet. */
  terminals(): Promise<string[]>;
  /** Where and with what a target's program runs. */
  surroundings(): { cwd: string; env: Environment };
}
