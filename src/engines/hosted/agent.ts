// Between the lane driver and an agent that runs as a program of its own, such as Claude or Codex.
import type { ModelFault } from "../../policy/outage.ts";
import type { Streamed } from "../../policy/overrun.ts";
import type { Billing, Usage } from "../meter.ts";
import type { Written } from "./written.ts";

export type { Usage };

export interface Prompt {
  /** A UUID. The agent's transcript must give it back as the `id` of this prompt's entry. */
  id: string;
  text: string;
  /** `data` is base64. */
  images: { mimeType: string; data: string }[];
}

/** One step of a conversation. The same steps come from the transcript and, as they happen, from `Host.entered`. */
export type Entry =
  /** One that was typed in the agent's own screen has an id of the agent's making. */
  | { type: "prompt"; id: string; text: string }
  /** What the model said on the way. */
  | { type: "text"; text: string }
  /** `name` is the toolbox's, with no prefix. `id` is the one that the toolbox is called with. */
  | { type: "call"; id: string; name: string; args: Record<string, unknown> }
  | { type: "result"; id: string; text: string; isError: boolean }
  /** The text with which the model ended a turn. A turn that was interrupted or failed has none. */
  | { type: "reply"; text: string; cutOffBy: "maxTokens" | null }
  | { type: "compaction" };

/** How a turn of the agent's ended. `answered` follows its `reply` entry. */
export type Ending = { type: "answered" | "interrupted" } | { type: "failed"; fault: ModelFault };

export interface Opening {
  /** Our name for the conversation. */
  transcript: string;
  /** The agent's name for it, as it last gave it. Unset for a new conversation. */
  id: string | undefined;
}

export interface Opened {
  /** The agent's name for the conversation. */
  id: string;
  /** All that its transcript holds, what was compacted too. */
  entries: Entry[];
  /** The torn lines that stay in its transcript. */
  torn?: number;
}

/** What an engine implements. The driver calls one of `open`, `start` and `withdraw` at a time, and never during a turn. */
export interface Agent {
  /** What has reached its transcript in this process, by the ids of prompts and calls. */
  readonly written: Pick<Written, "has"> | undefined;
  /** Of the model that it calls. */
  readonly billing: Billing;
  /** It asks its model once more by itself when a reply is empty. */
  readonly retriesEmptyReply: boolean;
  /**
   * Leaves the current conversation, if any, and resumes or begins another. If the transcript of `id` is gone, it
   * begins anew. A `Failure` stops the lane for good.
   */
  open(opening: Opening): Promise<Opened>;
  /** Begins a turn, which `Host.ended` ends. If it rejects, there is no turn. */
  start(prompt: Prompt): Promise<void>;
  /** Called only within `Host.roundEnded`. The model gets the prompt with that round's results, or never. */
  steer(prompt: Prompt): Promise<void>;
  /** `Host.ended` must follow. */
  interrupt(): void;
  /** Takes a prompt, and all after it, out of what the model is sent: the provider would refuse each later turn too. */
  withdraw?(promptId: string): Promise<void>;
  /** Whether a person has unsent text in the pane. */
  hasDraft(): boolean | Promise<boolean>;
  /** Ends the agent's processes. A turn that this cuts off is resumed by the next process. */
  close(): Promise<void>;
}

/** What an agent tells the driver, and asks of it. None of these throws. */
export interface Host {
  /** The lane's part of the system prompt, as of now. Look again before each turn. */
  instructions(): string;
  /** A turn has begun. It matters for one that a person started in the agent's own screen, and is harmless otherwise. */
  started(): void;
  /** A person has moved to another conversation in the agent's own screen. A running turn is cancelled, and `open` follows. */
  switched(id: string): void;
  /** Each step once it is in the conversation, our own prompts and steers included. */
  entered(entry: Entry): void;
  /** The model is still sending. A turn with no sign of life for `stallTimeout` is interrupted and tried again. */
  alive(): void;
  /** A piece of a response. False if that has run too long, and is being interrupted. */
  streamed(kind: Streamed, piece: string): boolean;
  /** Once for each model response, compaction's too, and before that response's `roundEnded` or `ended`. */
  used(usage: Usage): void;
  /** The size of the context, as of the latest response. Null while unknown. */
  measured(context: { model: string; tokens: number | null; window: number | null }): void;
  /**
   * Every tool call of one response has its result. Hold the results back from the model until this resolves:
   * here the lane waits for its budget, counts the round, and steers.
   */
  roundEnded(): Promise<void>;
  /** Waits for the budget before any other model call that can be held back. False if it must not be made. */
  permit(): Promise<boolean>;
  /** The provider refused, and the agent tries again by itself at `fault.retryAt`. */
  retrying(fault: ModelFault): void;
  /** Ask before compacting at the threshold, if that can be put off. False while the memory pass has yet to run. */
  mayCompact(): boolean;
  compacting(underWay: boolean): void;
  ended(ending: Ending): void;
  /** The agent's process has died, so the lane ends too and is restarted. */
  died(cause: string): void;
}
