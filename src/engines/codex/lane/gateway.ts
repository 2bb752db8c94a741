// What the lane makes of each model call that passes the relay: budgets, rounds, usage and the size of the context.
import type { ModelFault } from "../../../policy/outage.ts";
import type { Streamed } from "../../../policy/overrun.ts";
import type { HostedLane } from "../../hosted/lane.ts";
import type { Billing } from "../../meter.ts";
import type { CodexSettings } from "../settings.ts";
import { LONGEST_RESULT } from "./home.ts";
import { priceOf, usageOf } from "./models.ts";
import type { Results } from "./protocol.ts";
import type { Destination, ModelCall, RelayHost } from "./relay.ts";
import { type Finished, type ModelRequest, NAMESPACE, shaped } from "./responses.ts";
import type { RunningTurn } from "./turn.ts";

const CHATGPT = "https://chatgpt.com";
/** Codex compacts at no less than this share of the window. */
const COMPACTS_AT = 0.9;

interface GatewayHost {
  /** The turn that the call belongs to, once the lane knows of it. Nothing for a side conversation. */
  turnOf(thread: string): Promise<RunningTurn | undefined>;
  account(): Promise<Results["account/read"]>;
}

export class Gateway implements RelayHost {
  readonly #lane: HostedLane<CodexSettings>;
  readonly #host: GatewayHost;
  readonly #turns = new WeakMap<ModelCall, RunningTurn>();
  #context = { model: "", tokens: null as number | null, window: null as number | null };

  constructor(lane: HostedLane<CodexSettings>, host: GatewayHost) {
    this.#lane = lane;
    this.#host = host;
  }

  get modelName(): string {
    return `${this.#lane.settings.access.provider}/${this.#context.model}`;
  }

  get billing(): Billing {
    const { access } = this.#lane.settings;
    return {
      model: this.modelName,
      price: priceOf(access, this.#context.model),
      onPlan: access.route.kind === "chatgpt",
    };
  }

  measured(change: { model?: string; tokens?: number | null; window?: number | null }): void {
    Object.assign(this.#context, change);
    this.#lane.host.measured({ ...this.#context, model: this.modelName });
  }

  /** Why the model may not be called at all. */
  objectionTo(model: string): string | undefined {
    const { access, needsPrices } = this.#lane.settings;
    if (!needsPrices || priceOf(access, model)) return undefined;
    return `maxDailyCost needs the price of ${access.provider}/${model}, which is not known. Give it a \`cost\` in modelList.`;
  }

  async destination(): Promise<Destination> {
    const { route } = this.#lane.settings.access;
    if (route.kind === "api") {
      return { base: route.apiBase, headers: route.apiKey ? { authorization: `Bearer ${route.apiKey}` } : {} };
    }
    // Codex has added the account's token. A workspace may keep its data in one region.
    const { backendOrigin, accountRoutingOverride: region } = (await this.#host.account()).workspaceRouting ?? {};
    return {
      base: `${backendOrigin ?? CHATGPT}/backend-api/codex`,
      headers: region && region !== "NO_CONSTRAINT" ? { "x-openai-account-routing-override": region } : {},
    };
  }

  shape(request: ModelRequest): object {
    const { host, settings } = this.#lane;
    const here =
      `Your working directory is ${settings.cwd}. Your only tools are those in the ${NAMESPACE} namespace. ` +
      "Use them wherever other instructions name a tool that you don't have.";
    // ChatGPT's server refuses the limit.
    const limited = settings.access.route.kind === "api" && settings.maxTokens < Number.MAX_SAFE_INTEGER;
    return {
      ...shaped(request, `${host.instructions()}\n\n${here}`),
      ...(limited && { max_output_tokens: settings.maxTokens }),
    };
  }

  async admit(call: ModelCall): ReturnType<RelayHost["admit"]> {
    const { host } = this.#lane;
    const turn = await this.#host.turnOf(call.thread);
    const refusal = this.objectionTo(call.model);
    if (refusal) return { refusal };
    // The user may have chosen another on Codex's screen, and the budget goes by its price.
    if (turn) this.#context.model = call.model;
    if (turn) {
      this.#turns.set(call, turn);
      turn.fault = undefined;
    }
    if (turn && call.isTurn && turn.latest.calls > 0) {
      turn.latest.calls = 0;
      await turn.resultsEntered();
      await host.roundEnded();
    }
    if (turn?.steered && call.isTurn) {
      turn.steered = false;
      return "again";
    }
    return (await host.permit()) ? "send" : "never";
  }

  alive(call: ModelCall): void {
    if (this.#turns.has(call)) this.#lane.host.alive();
  }

  streamed(call: ModelCall, kind: Streamed, piece: string): boolean {
    return !this.#turns.has(call) || this.#lane.host.streamed(kind, piece);
  }

  refused(call: ModelCall, fault: ModelFault): void {
    const turn = this.#turns.get(call);
    if (turn) turn.fault = fault;
  }

  finished(call: ModelCall, { counts, calls, cutOff }: Finished): "show" | "hide" {
    const { host, settings } = this.#lane;
    const usage = counts && usageOf(settings.access, call.model, counts);
    if (usage) host.used(usage);
    const turn = this.#turns.get(call);
    if (!turn) return "show";
    if (call.isTurn) turn.latest = { calls, cutOff };
    const tokens = usage && call.isTurn ? usage.input + usage.output : null;
    this.measured({ model: call.model, tokens });
    return tokens !== null && this.#passComesFirst(tokens, calls) ? "hide" : "show";
  }

  /** Codex compacts as soon as it thinks its context full, with no question. Until the memory pass it must not. */
  #passComesFirst(tokens: number, calls: number): boolean {
    const { host, settings, conversation } = this.#lane;
    const { tokenBudget = Infinity, memoryPassPercent } = settings.context;
    const room = Math.min(tokenBudget, COMPACTS_AT * (this.#context.window ?? Infinity)) - tokens;
    if (room <= 0) return !host.mayCompact();
    return room <= calls * LONGEST_RESULT && memoryPassPercent !== undefined && !conversation.passHasRun;
  }
}
