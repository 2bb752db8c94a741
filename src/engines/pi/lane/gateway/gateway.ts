import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { estimateContextTokens } from "@earendil-works/pi-ai/utils/estimate";
import { createAssistantMessageEventStream } from "@earendil-works/pi-ai/utils/event-stream";
import { isContextOverflow } from "@earendil-works/pi-ai/utils/overflow";
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript";
import type { ModelRuntime } from "@earendil-works/pi-coding-agent";
import { describeFaults, type ModelFault, nextTry } from "../../../../policy/outage.ts";
import type { Activity } from "../../../../protocol/lane-methods.ts";
import { nextMidnight } from "../../../../system/calendar.ts";
import { messageOf } from "../../../../system/failure.ts";
import type { Link } from "../../../link.ts";
import type { PiSettings } from "../../settings.ts";
import type { TurnFacts } from "../turn-facts.ts";
import { attempt, LONGEST_TIMER_MS, type ModelRequest } from "./attempt.ts";
import { NO_USAGE, ResponseCache } from "./cache.ts";
import { type LaneModels, modelName, noPrice, type Target } from "./models.ts";
import { Router } from "./route.ts";
import { asLastReply, asLastRound, withReflection } from "./shaping.ts";

const VIRTUAL_API = "pi-virtual";
/** A timer stands still while the machine sleeps, so the wait for a new day is taken in pieces. */
const BUDGET_RECHECK_MS = 60_000;

interface GatewayHost {
  /** The running turn, if the request with this session id belongs to it and is not, say, a summary. */
  turn(sessionId: string | undefined): TurnFacts | undefined;
  /** Whether a daily budget applies. */
  capped(): boolean;
  show(change: Partial<Activity>): void;
  /** Nobody is there to wait out an outage or a spent budget. */
  impatient: boolean;
}

/**
 * Every model request of the lane passes through here, whoever started the turn, and compaction's too.
 * Pi sees one slow request, so a fallback or an hour of refusals leaves nothing in the transcript and repeats no tool.
 */
export class Gateway {
  readonly #settings: PiSettings;
  readonly #link: Link<unknown>;
  readonly #host: GatewayHost;
  readonly #cache: ResponseCache | undefined;
  readonly #usage = { process: randomUUID(), seq: 0 };
  #router!: Router;
  #waiting = new AbortController();

  constructor(settings: PiSettings, link: Link<unknown>, host: GatewayHost) {
    this.#settings = settings;
    this.#link = link;
    this.#host = host;
    this.#cache = settings.caching ? new ResponseCache(link, settings.extensions) : undefined;
  }

  install(runtime: ModelRuntime, models: LaneModels): void {
    this.#router = new Router(models, this.#settings.fallbackCooldown * 1000, (detail) => this.#note(detail));
    const send = runtime.streamSimple.bind(runtime);
    runtime.streamSimple = (model, context, options = {}) => {
      // Pi resolves a virtual model and comes back here with the real one.
      if (model.api === VIRTUAL_API) return send(model, context, options);
      const stream = createAssistantMessageEventStream();
      let started = false;
      const request: ModelRequest = {
        send,
        context: normalizeContext(context),
        // Compaction resolves credentials ahead, and the request may go to another provider than they are for.
        options: options.apiKey ? { ...options, headers: undefined, env: undefined } : options,
        stallTimeoutMs: this.#settings.stallTimeout * 1000,
        forward(event) {
          // Each event carries the whole partial message, so a later attempt simply replaces an earlier one.
          if (event.type !== "start" || !started) stream.push(event);
          started = true;
        },
      };
      const answer = this.#answer(request, model).catch((error) => unanswered(model, "error", messageOf(error)));
      void answer.then((message) => {
        const { stopReason: reason } = message;
        if (reason === "error" || reason === "aborted") stream.push({ type: "error", reason, error: message });
        else stream.push({ type: "done", reason: reason === "pending" ? "stop" : reason, message });
        stream.end();
      });
      return stream;
    };
  }

  retryNow(): void {
    this.#waiting.abort();
    this.#waiting = new AbortController();
  }

  async #answer(asked: ModelRequest, selected: Target["model"]): Promise<AssistantMessage> {
    const { enableSelfCorrection, maxToolIterations, temperature } = this.#settings;
    const turn = this.#host.turn(asked.options.sessionId);
    const targets = this.#router.targets(selected, turn);
    if (!turn) return this.#insist(asked, targets, undefined);
    const lastRound = turn.rounds >= maxToolIterations;
    const reflecting = enableSelfCorrection ? withReflection(asked.context.messages) : asked.context.messages;
    const context = { messages: lastRound ? asLastRound(reflecting) : reflecting };
    const message = await this.#insist(
      { ...asked, context, options: { temperature, ...asked.options } },
      targets,
      turn,
    );
    return lastRound && message.stopReason !== "error" && message.stopReason !== "aborted"
      ? asLastReply(message)
      : message;
  }

  /** Goes over the targets until one answers, and waits between rounds for as long as waiting may help. */
  async #insist(request: ModelRequest, targets: Target[], turn: TurnFacts | undefined): Promise<AssistantMessage> {
    const { signal } = request.options;
    const { model } = targets[0] as Target;
    let deadline: number | undefined;
    for (let round = 0; ; round++) {
      const result = await this.#round(request, targets, turn);
      if (!Array.isArray(result)) return result;
      const cause = describeFaults(result);
      deadline ??= Date.now() + (this.#host.impatient ? 0 : this.#settings.outageTimeout * 1000);
      const until = nextTry({ faults: result, round, deadline }, Date.now(), Math.random());
      if (until === undefined) {
        const waited = round > 0 && result.some(({ passing }) => passing);
        return unanswered(model, "error", waited ? `${cause} (still, after outageTimeout)` : cause);
      }
      this.#host.show({ outage: { until, cause } });
      await this.#wait(until - Date.now(), signal);
      this.#host.show({ outage: null });
      if (signal?.aborted) return unanswered(model, "aborted");
    }
  }

  /** Gives a message for Pi, or the fault of each target. */
  async #round(request: ModelRequest, targets: Target[], turn: TurnFacts | undefined) {
    const { cooldowns } = this.#router;
    const faults: ModelFault[] = [];
    const ordered = cooldowns.order(targets, Date.now());
    for (const target of ordered) {
      const first = target === targets[0];
      const unfit = this.#unfit(request, target, turn, first);
      if (unfit) {
        faults.push({ model: modelName(target.model), cause: unfit, passing: false });
        continue;
      }
      const { message, fault } = await this.#ask(request, this.#fitted(target, turn), turn !== undefined);
      if (!fault) {
        if (message.stopReason === "error" || message.stopReason === "aborted") return message;
        cooldowns.succeeded(target);
        if (faults.length > 0) this.#note(`${modelName(target.model)} stood in. ${describeFaults(faults)}`);
        if (turn) this.#host.show({ model: modelName(target.model) });
        return message;
      }
      const overflow = isContextOverflow(message);
      // Pi cures an overflow by compacting, and knows it by the provider's own words.
      if (overflow && faults.length === 0) return { ...message, errorMessage: fault.cause };
      faults.push(fault);
      if (overflow) continue;
      if (fault.final) return unanswered(target.model, "error", describeFaults(faults));
      cooldowns.failed(target, fault, Date.now());
    }
    return faults;
  }

  /** Why a request is not even sent to a target. */
  #unfit({ context }: ModelRequest, target: Target, turn: TurnFacts | undefined, first: boolean): string | undefined {
    if (this.#settings.needsPrices && !target.priced) return noPrice(target.model);
    if (turn?.images === "attached" && !target.model.input.includes("image") && !target.mayTakeImages) {
      return "it takes no images; set imageModel";
    }
    // A first choice that is too full is sent the request anyway: its refusal is what makes Pi compact.
    const tokens = first ? 0 : estimateContextTokens(context.messages).tokens;
    return tokens > target.model.contextWindow
      ? `the conversation, about ${tokens} tokens, is over its context`
      : undefined;
  }

  #fitted(target: Target, turn: TurnFacts | undefined): Target {
    const { model } = target;
    const meantForImages = turn?.images === "attached" || (turn?.images && this.#settings.imageModels.length > 0);
    const input = meantForImages && target.mayTakeImages ? (["text", "image"] as const) : model.input;
    const maxTokens = Math.min(model.maxTokens, turn ? this.#settings.maxTokens : model.maxTokens);
    return { ...target, model: { ...model, input: [...input], maxTokens } };
  }

  /** One target's answer: from the cache, or from the model once the budget allows. */
  async #ask(request: ModelRequest, target: Target, cacheable: boolean): ReturnType<typeof attempt> {
    const key = cacheable ? this.#cache?.keyOf(request, target) : undefined;
    const cached = key && (await this.#cache?.get(key));
    if (cached) return { message: cached };
    const refusal = await this.#budget(request.options.signal);
    if (request.options.signal?.aborted) return { message: unanswered(target.model, "aborted") };
    if (refusal) return { message: unanswered(target.model, "error", `No model was called, since ${refusal}.`) };
    const result = await attempt(request, target);
    const { input, cacheRead, cacheWrite, output, cost } = result.message.usage;
    if (input + cacheRead + cacheWrite + output > 0) {
      this.#usage.seq++;
      const tokens = { input: input + cacheRead + cacheWrite, output, cost: target.priced ? cost.total : null };
      void this.#link.request("lane.usage", { ...this.#usage, model: modelName(target.model), ...tokens });
    }
    if (key) this.#cache?.put(key, result.message);
    return result;
  }

  /** Waits until a model may be called. The question follows this lane's usage through the outbox, so none is missed. */
  async #budget(signal: AbortSignal | undefined): Promise<string | undefined> {
    let spent: string | null = null;
    while (this.#host.capped() && !signal?.aborted) {
      const woken = this.#waiting.signal;
      const answer = (await this.#link.request("lane.permit", {}, signal).catch(() => null)) as string | null;
      if (answer === null) break;
      if (this.#host.impatient) return answer;
      spent = answer;
      this.#host.show({ overBudget: spent });
      if (!woken.aborted) await this.#wait(Math.min(nextMidnight(new Date()) - Date.now(), BUDGET_RECHECK_MS), signal);
    }
    if (spent) this.#host.show({ overBudget: null });
    return undefined;
  }

  async #wait(milliseconds: number, signal: AbortSignal | undefined): Promise<void> {
    const woken = AbortSignal.any([this.#waiting.signal, ...(signal ? [signal] : [])]);
    await pause(Math.min(milliseconds, LONGEST_TIMER_MS), undefined, { signal: woken }).catch(() => {});
  }

  #note(detail: string): void {
    void this.#link.request("lane.note", { type: "model", detail });
  }
}

const unanswered = (
  { api, provider, id }: Target["model"],
  stopReason: "error" | "aborted",
  errorMessage = "Request was aborted",
): AssistantMessage => ({
  role: "assistant",
  content: [],
  api,
  provider,
  model: id,
  usage: NO_USAGE,
  stopReason,
  errorMessage,
  timestamp: Date.now(),
});
