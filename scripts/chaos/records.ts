// What a chaos run leaves for the checker. Times are milliseconds since the epoch.
import type { Message } from "../../src/protocol/methods.ts";

/** A message that its sender was told had been accepted. */
export interface Acknowledged {
  id: string;
  sender: string;
  to: string;
  text: string;
  steer: boolean;
}

export interface Kill {
  at: number;
  target: "lane" | "supervisor" | "tmux" | "all three" | "everything" | "nats" | "cable" | "disk";
  /** The lanes that it took down. */
  lanes: string[];
  pids: number[];
}

export interface Conversation {
  /** The messages in the transcript, in order. One that `joins` was steered into the turn before it. */
  entered: { id: string; text: string; joins: boolean }[];
  /** The model's calls to hand work on, in order, each with the message that it was working on. */
  delegations: { during: string; to: string; text: string }[];
  /** When the lane finished a tool call. */
  progress: number[];
  /** The names of the tasks in the last request that its model got, in order. */
  remembered: string[];
}

export interface Records {
  /** Each sender's are in the order in which it sent them. */
  acknowledged: Acknowledged[];
  /** All that the supervisors hold at the end, each as the machine that ran it has it. */
  messages: (Pick<Message, "id" | "from" | "to" | "text" | "state" | "reply" | "error"> & {
    startedAt?: number;
    endedAt?: number;
    /** On the machine that sent it, if that is another. */
    copy?: Pick<Message, "state" | "reply">;
  })[];
  conversations: Record<string, Conversation>;
  kills: Kill[];
  /** Each machine's, as sender and text. */
  reports: string[][];
  /** How often a lane fell asleep. */
  sleeps: number;
  /** Processes that still ran after `down`. */
  leftovers: string[];
}
