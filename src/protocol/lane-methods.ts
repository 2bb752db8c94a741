// What passes between the supervisor and a lane. It is the same for every engine.
import * as z from "zod";
import { SUBAGENT_TOOL } from "../policy/tools.ts";
import type { Hello } from "./methods.ts";

const approval = z.object({
  id: z.string(),
  tool: z.string(),
  /** The whole command or call. */
  summary: z.string(),
  /** Why it would run without the sandbox that it should have. */
  unconfined: z.string().nullable(),
});

/** A model whose calls the default maxDailyCost leaves out: it has no known price, or a plan pays for it. */
const uncounted = z.object({ model: z.string(), why: z.enum(["unpriced", "plan"]) });

const activity = z.object({
  busy: z.boolean(),
  /** What it is busy with, if more than waiting for the model. */
  doing: z.string().nullable(),
  /** The title of a dialog that waits for a person. */
  dialog: z.string().nullable(),
  approvals: z.array(approval),
  outage: z.object({ until: z.number(), cause: z.string() }).nullable(),
  /** Which daily budget its turn is paused on. */
  overBudget: z.string().nullable(),
  /** Why its conversation can't be written, which it waits out. */
  cannotStore: z.string().nullable().default(null),
  uncounted: z.array(uncounted).default([]),
  /** The delivery for which this process has finished a round of tool calls. */
  progressOn: z.string().nullable(),
  model: z.string().nullable(),
  contextWindow: z.number().nullable(),
  contextPercent: z.number().nullable(),
});

const outcome = z.discriminatedUnion("state", [
  z.object({
    state: z.literal("done"),
    reply: z.string(),
    cutOffBy: z.string().nullable(),
    cached: z.boolean(),
    toolsUsed: z.array(z.string()),
  }),
  z.object({ state: z.enum(["failed", "cancelled"]), error: z.string() }),
]);

/** The delivery that a turn serves, or for a prompt typed in the pane an id of the lane's own making. */
const turn = z.string().min(1);

/** What `lane.tool` answered for a tool that `waits`. A lane of the first release names no tool, having only the one. */
const toolTask = z.object({ name: z.string().default(SUBAGENT_TOOL), task: z.string() });

/** A lane repeats each request until it is answered, so each one is harmless the second time. */
export const laneParams = {
  "lane.ready": z.object({ transcript: z.string(), activity }),
  "lane.activity": activity,
  "lane.turnEnded": z.object({ turn, delivery: z.string().nullable(), outcome }),
  "lane.tool": z.object({ turn, key: z.string(), name: z.string(), args: z.unknown() }),
  /** Answered with the text for the model when the task has ended, which may take hours. */
  "lane.result": toolTask,
  "lane.abandon": toolTask,
  /** Answered with the newest few, for the memory pass. */
  "lane.memories": z.object({}),
  /** Answered with the text of a `web_search`, when the plan's rate lets it run. */
  "lane.search": z.object({ query: z.string() }),
  "lane.usage": z.object({
    process: z.string(),
    seq: z.int(),
    model: z.string(),
    input: z.number(),
    output: z.number(),
    cost: z.number().nullable(),
    /** A plan pays for it, and no key. */
    onPlan: z.boolean().default(false),
  }),
  /** Answered with the budget that forbids a model call, in words, or else with what the budgets have left. */
  "lane.permit": z.object({ paidByKey: z.boolean().default(false) }),
  /** Answered with the response, or null. */
  "lane.cached": z.object({ key: z.string() }),
  "lane.cache": z.object({ key: z.string(), response: z.string() }),
  /** For the timeline. */
  "lane.note": z.object({
    type: z.enum(["model", "refused", "approval", "exited", "memoryPass", "mcp", "conversation"]),
    detail: z.string(),
  }),
  "lane.cannotStart": z.object({ reason: z.string() }),
};

export type LaneMethod = keyof typeof laneParams;
export type LaneParams<M extends LaneMethod> = z.infer<(typeof laneParams)[M]>;
export type Activity = z.infer<typeof activity>;
export type Uncounted = z.infer<typeof uncounted>;
export type Approval = z.infer<typeof approval>;
export type Outcome = z.infer<typeof outcome>;

export interface ToolDescription {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: object;
  /** The answer to `lane.tool` is not for the model: it names a task for `lane.result`. */
  waits?: boolean;
}

/** The answer to a lane's `hello`. Settings travel here, so that keys touch neither argv nor the environment. */
export interface LaneHello<Settings> extends Hello {
  settings: Settings;
  transcript: string;
  tools: ToolDescription[];
  briefing: Briefing;
}

/** What a lane is told about itself. It can change without a restart. */
export interface Briefing {
  sessionName: string;
  /** For the system prompt: identity, instructions and the roster. */
  text: string;
  /** Its requests to other lanes that are still open, for when compaction has taken them out of view. */
  openRequests: string;
  /** A daily budget that the user set applies, so it must ask before each model call. */
  capped: boolean;
  /** The default maxDailyCost applies, so it must ask before each call that a key pays for. */
  keyCapped: boolean;
  neighbours: Neighbours;
}

/** What an agent must be kept from on behalf of the others. */
export interface Neighbours {
  /** Where each agent works. */
  folders: string[];
  /** Where the restricted ones can write. */
  writable: string[];
  extensions: string[];
  keyVariables: string[];
}

export interface Delivery {
  /** Names one attempt at one message. It is stored in the transcript beside the text. */
  id: string;
  text: string;
  /** The paths of its attachments. */
  files: string[];
  /** It is another lane's reply, which is cut to fit rather than refused. */
  mayCut: boolean;
  steer: boolean;
  fresh: boolean;
  /** Set when the message keeps crashing the lane: unless it is already answered, it must fail with this error. */
  giveUp: string | null;
}

/** All that a lane should be working on, oldest first. Whatever it runs that is not here has been cancelled. */
export interface Assignment {
  transcript: string;
  deliveries: Delivery[];
}

/** What the supervisor asks of a lane. */
export interface LaneCommands {
  brief: Briefing;
  assign: Assignment;
  interrupt: object;
  /** Ends the wait for a provider or a budget early. */
  retryNow: object;
  /** Answered with whether that approval was waiting. */
  decide: { id: string; approved: boolean };
  ping: object;
  /** Answered with true if ending the process now would lose nothing: no turn, no text in its editor and no job. */
  maySleep: object;
  /** The fleet is going down. Only `chat` is told: a lane is signalled. */
  quit: object;
}
