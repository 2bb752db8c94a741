import type { SDKAPIRetryMessage, SDKMessage, SDKResultMessage } from "@anthropic-ai/claude-agent-sdk";
import { type ModelFault, statusMayPass } from "../../policy/outage.ts";
import type { Ending, Entry, Host } from "../hosted/agent.ts";
import { Responses, resultsIn } from "./transcript.ts";
import { pieceIn, type Tally } from "./usage.ts";

/** Claude tries again after a refusal too, which helps once if its token has just expired. */
const RETRIES_AFTER_REFUSAL = 1;

interface Follower {
  host: Host;
  model: string;
  window: number;
  tally: Tally;
  /** What a person can do about a key or login that is refused. */
  loginRemedy: string;
  /** Claude has taken up a prompt, so an interruption now reaches its turn. */
  begun(): void;
  /** The model has the prompt with this id. */
  took(id: string): void;
  streamed(text: string): void;
  entered(entry: Entry): void;
  ended(ending: Ending): void;
}

/** Turns the messages of one Claude process into what the driver is told. */
export class Events {
  readonly #to: Follower;
  readonly #responses = new Responses();
  #cutOff = false;

  constructor(to: Follower) {
    this.#to = to;
  }

  readonly heard = (message: SDKMessage): void => {
    const { host, model, window, tally } = this.#to;
    if (message.type === "stream_event") {
      const { event } = message;
      host.alive();
      const [kind, piece] = pieceIn(event) ?? [];
      if (kind && piece && host.streamed(kind, piece) && kind === "text") this.#to.streamed(piece);
      if (event.type === "message_delta") this.#responses.continues = event.delta.stop_reason === "max_tokens";
      const usage = tally.follow(event);
      if (!usage) return;
      host.used(usage);
      host.measured({ model, window, tokens: usage.input + usage.output });
    } else if (message.type === "assistant") {
      this.#cutOff = message.error === "max_output_tokens";
      this.#enter(this.#responses.add(message.message));
    } else if (message.type === "user") {
      if ("isReplay" in message) this.#to.took(message.uuid);
      else this.#enter(resultsIn(message.message.content));
    } else if (message.type === "result") {
      const usage = tally.settle(message.modelUsage);
      if (usage) host.used(usage);
      this.#end(message);
    } else if (message.type === "system") {
      this.#heardOfSystem(message);
    }
  };

  #heardOfSystem(message: Extract<SDKMessage, { type: "system" }>): void {
    const { host, model, window } = this.#to;
    if (message.subtype === "init") this.#to.begun();
    else if (message.subtype === "status") host.compacting(message.status === "compacting");
    else if (message.subtype === "api_retry") this.#retrying(message);
    else if (message.subtype === "compact_boundary") {
      this.#enter([{ type: "compaction" }]);
      host.measured({ model, window, tokens: message.compact_metadata.post_tokens ?? null });
    }
  }

  #retrying({ error_status: status, error, attempt, retry_delay_ms, usage_limit }: SDKAPIRetryMessage): void {
    const fault = this.#fault(status, status ? `${status} ${error.replaceAll("_", " ")}` : "the connection failed");
    const retryAt = usage_limit ? usage_limit.resets_at * 1000 : Date.now() + retry_delay_ms;
    if (fault.passing || attempt > RETRIES_AFTER_REFUSAL) this.#to.host.retrying({ ...fault, retryAt });
  }

  #end(result: SDKResultMessage): void {
    const answered = !result.is_error || this.#cutOff;
    const interrupted = result.terminal_reason?.startsWith("aborted");
    const cutOffBy = this.#cutOff ? "maxTokens" : null;
    this.#cutOff = false;
    this.#enter(answered && !interrupted ? [this.#responses.asReply(cutOffBy)] : this.#responses.asText());
    if (interrupted || answered) this.#to.ended({ type: interrupted ? "interrupted" : "answered" });
    else this.#to.ended({ type: "failed", fault: this.#faultIn(result) });
  }

  #faultIn(result: SDKResultMessage): ModelFault {
    if (result.subtype !== "success") return { ...this.#fault(null, result.errors.join(" ")), passing: false };
    const fault = this.#fault(result.api_error_status ?? null, result.result);
    // With no status, it is Claude's own finding unless the connection broke.
    return result.api_error_status
      ? fault
      : { ...fault, passing: /connect|timed out|stream|overloaded/i.test(fault.cause) };
  }

  #fault(status: number | null, cause: string): ModelFault {
    const { model, loginRemedy } = this.#to;
    const passing = status === null || statusMayPass(status, cause);
    return { model, cause: status === 401 ? `${cause}. ${loginRemedy}` : cause, passing };
  }

  #enter(entries: Entry[]): void {
    for (const entry of entries) this.#to.entered(entry);
  }
}
