import type { AssistantMessage, Message } from "@earendil-works/pi-ai";
import { estimateContextTokens, estimateMessageTokens } from "@earendil-works/pi-ai/utils/estimate";
import { TOKENS_PER_PRICE, type Usage } from "../../../meter.ts";
import { modelName, type Target } from "./models.ts";

/** What a response used, unless that is nothing. */
export function usageOf({ model, priced }: Target, sent: Message[], response: AssistantMessage): Usage | undefined {
  const [told, guessed] = [reported(response), estimated(model, sent, response)];
  // Some servers count the input as a stream begins, and the output only once it has ended.
  const isPartial = response.stopReason === "aborted" || response.stopReason === "error";
  const missed = isPartial && told && guessed ? Math.max(0, guessed.output - told.output) : 0;
  const used = told
    ? { ...told, output: told.output + missed, cost: told.cost + (missed * model.cost.output) / TOKENS_PER_PRICE }
    : guessed;
  return used && { model: modelName(model), ...used, cost: priced ? used.cost : null };
}

function reported({ usage }: AssistantMessage) {
  const input = usage.input + usage.cacheRead + usage.cacheWrite;
  return input + usage.output > 0 ? { input, output: usage.output, cost: usage.cost.total } : undefined;
}

/** Some servers report no usage, and a stream that breaks ends before it does. Neither may get around a budget. */
function estimated({ cost }: Target["model"], sent: Message[], response: AssistantMessage) {
  const output = estimateMessageTokens(response);
  if (output === 0) return undefined;
  const input = estimateContextTokens(sent).tokens;
  return { input, output, cost: (input * cost.input + output * cost.output) / TOKENS_PER_PRICE };
}
