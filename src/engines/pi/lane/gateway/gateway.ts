import type { AssistantMessage } from "@earendil-works/pi-ai";
import { estimateContextTokens } from "@earendil-works/pi-ai/utils/estimate";
import { createAssistantMessageEventStream } from "@earendil-works/pi-ai/utils/event-stream";
import { isContextOverflow } from "@earendil-works/pi-ai/utils/overflow";
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript";
import type { ModelRuntime } from "@earendil-works/pi-coding-agent";
import { describeFaults, type ModelFault, nextTry } from "../../../../policy/outage.ts";
import { cutText } from "../../../../policy/overrun.ts";
import type { RepeatVerdict } from "../../../../policy/repeats.ts";
import type { Uncounted } from "../../../../protocol/lane-methods.ts";
import { messageOf } from "../../../../system/failure.ts";
import type { Link } from "../../../link.ts";
import { type Billing, isPaidByKey, Meter, type MeterHost, uncountedAmong } from "../../../meter.ts";
import { ASK_FOR_REPLY, REPEAT_WARNING } from "../../../prompts.ts";
import type { Storage } from "../../../storage.ts";
import { Waiting } from "../../../waiting.ts";
import type { PiSettings } from "../../settings.ts";
import type { TurnFacts } from "../turn-facts.ts";
import { type Attempted, attempt, type ModelRequest } from "./attempt.ts";
import { NO_USAGE, ResponseCache } from "./cache.ts";
import { type LaneModels, modelName, noPrice, type Target } from "./models.ts";
import { Router } from "./route.ts";
import { asCutOff, asLastReply, asLastRound, isText, withNote, withReflection } from "./shaping.ts";
import { usageOf } from "./usage.ts";

const VIRTUAL_API = "pi-virtual";

interface GatewayHost extends MeterHost {
  /** The running turn, if the request with this session id belongs to it and is not, say, a summary. */
  turn(sessionId: string | undefined): TurnFacts | undefined;
  /** The verdict on the turn's latest round of tools. */
  repeats(): RepeatVerdict;
  storage: Storage;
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
  readonly #meter: Meter;
  readonly #waiting = new Waiting();
  #router!: Router;
  #billingOf!: (target: Target) => Billing;
  #targets: () => Target[] = () => [];

  constructor(settings: PiSettings, link: Link<unknown>, host: GatewayHost) {
    this.#settings = settings;
    this.#link = link;
    this.#host = host;
    this.#meter = new Meter(link, host, this.#waiting);
    this.#cache = settings.caching ? new ResponseCache(link, settings.extensions) : undefined;
  }

  install(runtime: ModelRuntime, models: LaneModels): void {
    const note = (detail: string) => void this.#link.note("model", detail);
    this.#router = new Router(models, this.#settings.fallbackCooldown * 1000, note);
    this.#targets = () => [...models.primary, ...models.all];
    this.#billingOf = ({ model, priced, apiKey }) => ({
      model: modelName(model),
      price: priced ? model.cost : undefined,
      onPlan: apiKey === undefined && runtime.isUsingSubscription(model.provider),
    });
    const send = runtime.streamSimple.bind(runtime);
    runtime.streamSimple = (model, context, options = {}) => {
      // Pi resolves a virtual model and comes back here with the real one.
      if (model.api === VIRTUAL_API) return send(model, context, options);
      const stream = createAssistantMessageEventStream();
      let started = false;
      const request: ModelRequest = {
        send,
        selected: model,
        keyOf: async (asked) => (await runtime.getAuth(asked))?.auth.apiKey,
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
      const answer = this.#answer(request).catch((error) => unanswered(model, "error", messageOf(error)));
      void answer.then((message) => {
        const { stopReason: reason } = message;
        if (reason === "error" || reason === "aborted") stream.push({ type: "error", reason, error: message });
        else stream.push({ type: "done", reason: reason === "pending" ? "stop" : reason, message });
        stream.end();
      });
      return stream;
    };
  }

  /** The lane's models that the default maxDailyCost leaves out. */
  uncounted(): Uncounted[] {
    return uncountedAmong(this.#targets().map((target) => this.#billingOf(target)));
  }

  retryNow(): void {
    this.#waiting.wake();
  }

  async #answer(asked: ModelRequest): Promise<AssistantMessage> {
    const { enableSelfCorrection, maxToolIterations, temperature } = this.#settings;
    const problem = await this.#host.storage.written(asked.options.signal);
    if (problem) return unanswered(asked.selected, "error", `No model was called. ${problem}`);
    const turn = this.#host.turn(asked.options.sessionId);
    const targets = this.#router.targets(asked.selected, turn);
    if (!turn) return this.#insist(asked, targets, undefined);
    // A memory pass has a limit of its own.
    const repeats = turn.inPass ? undefined : this.#host.repeats();
    const limit = turn.rounds >= maxToolIterations ? "maxToolIterations" : repeats === "stop" && "maxRepeatedCalls";
    const reflecting = enableSelfCorrection ? withReflection(asked.context.messages) : asked.context.messages;
    const warned = repeats === "warn" ? withNote(reflecting, REPEAT_WARNING) : reflecting;
    const context = { messages: limit ? asLastRound(reflecting, limit) : warned };
    const request = {
      ...asked,
      context,
      options: { temperature, ...asked.options },
      mayBeEmpty: !!limit || turn.inPass,
    };
    const message = await this.#insist(request, targets, turn);
    return limit && message.stopReason !== "error" && message.stopReason !== "aborted"
      ? asLastReply(message, limit)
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
      await this.#waiting.prepare(signal)(until - Date.now());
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
      const unfit = this.#unfit(request, target, turn) ?? (await this.#overBudget(request, target, targets));
      if (unfit) {
        faults.push({ model: modelName(target.model), cause: unfit, passing: false });
        continue;
      }
      const { message, fault } = await this.#ask(request, this.#fitted(target, turn), turn);
      if (!fault) {
        if (message.stopReason === "error" || message.stopReason === "aborted") return message;
        cooldowns.succeeded(target);
        if (faults.length > 0)
          void this.#link.note("model", `${modelName(target.model)} stood in. ${describeFaults(faults)}`);
        if (turn) this.#host.show({ model: modelName(target.model) });
        return message;
      }
      const overflow = isContextOverflow(message);
      // Pi cures an overflow by compacting, knows it by the provider's own words, and does so only for its model.
      if (overflow && isSelected(request, target)) return { ...message, errorMessage: fault.cause };
      faults.push(fault);
      if (overflow) continue;
      if (fault.final) return unanswered(target.model, "error", describeFaults(faults));
      cooldowns.failed(target, fault, Date.now());
    }
    return faults;
  }

  /** Why a request is not even sent to a target. */
  #unfit(request: ModelRequest, target: Target, turn: TurnFacts | undefined): string | undefined {
    if (this.#settings.needsPrices && !target.priced) return noPrice(target.model);
    if (turn?.images === "attached" && !target.model.input.includes("image") && !target.mayTakeImages) {
      return "it takes no images; set imageModel";
    }
    // The session's model is sent even a request that is too large: its refusal is what makes Pi compact.
    const tokens = isSelected(request, target) ? 0 : estimateContextTokens(request.context.messages).tokens;
    return tokens > target.model.contextWindow
      ? `the conversation, about ${tokens} tokens, is over its context`
      : undefined;
  }

  /** Waiting for the budget of a paid fallback would pause a first choice that the default maxDailyCost lets be. */
  async #overBudget({ options }: ModelRequest, target: Target, [first = target]: Target[]) {
    const billing = this.#billingOf(target);
    if (!isPaidByKey(billing) || isPaidByKey(this.#billingOf(first))) return undefined;
    return this.#meter.permit(billing, options.signal, true);
  }

  #fitted(target: Target, turn: TurnFacts | undefined): Target {
    const { model } = target;
    const meantForImages = turn?.images === "attached" || (turn?.images && this.#settings.imageModels.length > 0);
    const input = meantForImages && target.mayTakeImages ? (["text", "image"] as const) : model.input;
    const maxTokens = Math.min(model.maxTokens, turn ? this.#settings.maxTokens : model.maxTokens);
    return { ...target, model: { ...model, input: [...input], maxTokens } };
  }

  /** One target's answer: from the cache, or from the model. Saying nothing is no answer. */
  async #ask(request: ModelRequest, target: Target, turn: TurnFacts | undefined): Promise<Attempted> {
    const key = turn && this.#cache?.keyOf(request, target);
    const cached = key && (await this.#cache?.get(key));
    if (cached) return { message: cached };
    const isNoAnswer = ({ message }: Attempted) => turn && !request.mayBeEmpty && isEmpty(message);
    let result = await this.#call(request, target);
    // Models often fall silent after a tool, and answer when they are asked to.
    if (turn?.rounds && isNoAnswer(result)) {
      const context = { messages: withNote(request.context.messages, ASK_FOR_REPLY) };
      result = await this.#call({ ...request, context }, target);
    }
    if (isNoAnswer(result)) {
      return { ...result, fault: { model: modelName(target.model), cause: "its reply was empty", passing: false } };
    }
    if (key) this.#cache?.put(key, result.message);
    return result;
  }

  /** Calls the model once the budget allows. A response that outruns the budget is dropped, and asked for again. */
  async #call(request: ModelRequest, target: Target): Promise<Attempted> {
    const billing = this.#billingOf(target);
    for (;;) {
      const refusal = await this.#meter.permit(billing, request.options.signal);
      if (request.options.signal?.aborted) return { message: unanswered(target.model, "aborted") };
      if (refusal) return { message: unanswered(target.model, "error", `No model was called, since ${refusal}.`) };
      const { cut, ...result } = await attempt(request, target, this.#meter.affordable);
      this.#meter.record(usageOf(target, request.context.messages, result.message), billing);
      if (!cut) return result;
      void this.#link.note("model", cutText(billing.model, cut.by));
      if (cut.by === "maxTokens") return { message: asCutOff(result.message, cut.text, target.model.maxTokens) };
    }
  }
}

const isSelected = ({ selected }: ModelRequest, { model }: Target): boolean => modelName(model) === modelName(selected);

const isEmpty = ({ stopReason, content }: AssistantMessage): boolean =>
  stopReason === "stop" && !content.some((part) => part.type === "toolCall" || isText(part));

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
