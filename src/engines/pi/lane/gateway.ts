import { setTimeout as pause } from "node:timers/promises";
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { createAssistantMessageEventStream } from "@earendil-works/pi-ai/utils/event-stream";
import { isContextOverflow } from "@earendil-works/pi-ai/utils/overflow";
import type { ModelRuntime } from "@earendil-works/pi-coding-agent";
import { describeFaults, type ModelFault, nextTry } from "../../../policy/outage.ts";
import type { Activity } from "../../../protocol/lane-methods.ts";
import type { PiSettings } from "../settings.ts";
import { attempt, LONGEST_TIMER_MS, type ModelRequest, modelName } from "./attempt.ts";
import type { Target } from "./models.ts";

const VIRTUAL_API = "pi-virtual";

interface GatewayEvents {
  outage(outage: Activity["outage"]): void;
  responded(message: AssistantMessage): void;
}

const milliseconds = (seconds: number | null): number => (seconds ?? Number.POSITIVE_INFINITY) * 1000;

/**
 * Every model request of the lane passes through here, whoever started the turn, and compaction's too.
 * Pi sees one slow request, so an hour of refusals leaves nothing in the transcript and repeats no tool.
 */
export class Gateway {
  readonly #settings: PiSettings;
  readonly #events: GatewayEvents;
  #targets: Target[] = [];
  #requests = 0;
  #waiting = new AbortController();

  constructor(settings: PiSettings, events: GatewayEvents) {
    this.#settings = settings;
    this.#events = events;
  }

  install(runtime: ModelRuntime, targets: Target[]): void {
    this.#targets = targets;
    const send = runtime.streamSimple.bind(runtime);
    runtime.streamSimple = (model, context, options = {}) => {
      // Pi resolves a virtual model and comes back here with the real one.
      if (model.api === VIRTUAL_API) return send(model, context, options);
      const stream = createAssistantMessageEventStream();
      let started = false;
      const request: ModelRequest = {
        send,
        context,
        options,
        stallTimeoutMs: milliseconds(this.#settings.stallTimeout),
        forward(event) {
          // Each event carries the whole partial message, so a later attempt simply replaces an earlier one.
          if (event.type !== "start" || !started) stream.push(event);
          started = true;
        },
      };
      void this.#serve(request, this.#route(model, request)).then((message) => {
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

  /** The targets for a request, in the order to try them. */
  #route(model: Target["model"], request: ModelRequest): Target[] {
    const [first] = this.#targets;
    if (!first || modelName(first.model) !== modelName(model)) {
      // The person picked another model in the pane. A key goes only to the server that it was given for.
      const sameServer = this.#targets.find(
        (target) => target.model.provider === model.provider && target.model.baseUrl === model.baseUrl,
      );
      return [{ model, apiKey: sameServer?.apiKey ?? request.options.apiKey }];
    }
    // Compaction resolves credentials ahead, which may not be the ones for these targets.
    if (request.options.apiKey) request.options = { ...request.options, headers: undefined, env: undefined };
    const start = this.#requests++ % this.#targets.length;
    return [...this.#targets.slice(start), ...this.#targets.slice(0, start)];
  }

  async #serve(request: ModelRequest, targets: Target[]): Promise<AssistantMessage> {
    const { signal } = request.options;
    let deadline: number | undefined;
    for (let round = 0; ; round++) {
      const faults: ModelFault[] = [];
      let last: AssistantMessage | undefined;
      for (const target of targets) {
        const { message, fault } = await attempt(request, target);
        this.#events.responded(message);
        if (!fault) return message;
        // Pi cures an overflow by compacting, and knows it by the provider's own words.
        if (isContextOverflow(message)) return message;
        faults.push(fault);
        last = message;
      }
      const failed = { ...(last as AssistantMessage), content: [], stopReason: "error" as const };
      const cause = describeFaults(faults);
      deadline ??= Date.now() + milliseconds(this.#settings.outageTimeout);
      const until = nextTry({ faults, round, deadline }, Date.now(), Math.random());
      if (until === undefined) {
        const waited = round > 0 && faults.some(({ passing }) => passing);
        return { ...failed, errorMessage: waited ? `${cause} (still, after outageTimeout)` : cause };
      }
      this.#events.outage({ until, cause });
      const woken = AbortSignal.any([this.#waiting.signal, ...(signal ? [signal] : [])]);
      await pause(Math.min(until - Date.now(), LONGEST_TIMER_MS), undefined, { signal: woken }).catch(() => {});
      this.#events.outage(null);
      if (signal?.aborted) return { ...failed, stopReason: "aborted", errorMessage: "Request was aborted" };
    }
  }
}
