import type { Message, Provider } from "@earendil-works/pi-ai";
import {
  type FauxResponseFactory,
  fauxAssistantMessage,
  fauxProvider,
  fauxToolCall,
} from "@earendil-works/pi-ai/providers/faux";
import { contentText } from "@earendil-works/pi-ai/utils/text";

export const DEMO_PROVIDER = "demo";
const LONGEST_ECHO = 2000;
const MENTION = /(?<=^|\s)@(\w(?:[\w.-]*\w)?)/g;

const say = (text: string) => fauxAssistantMessage(`(demo model) ${text.slice(0, LONGEST_ECHO)}`);

/** The script: hand the prompt to each lane that it names with @, and otherwise repeat it. */
function respond(messages: readonly Message[]) {
  const conversation = messages.filter(({ role }) => role !== "system");
  const news = conversation.slice(conversation.findLastIndex(({ role }) => role === "assistant") + 1);
  const last = news.at(-1);
  if (last?.role === "toolResult") return say(news.map(({ content }) => contentText(content)).join(" "));
  const prompt = last ? contentText(last.content) : "";
  const [, kind, sender, body = ""] = /^\[(Message|Reply) from ([\w.-]+)[^\n]*\]\n\n(.*)/s.exec(prompt) ?? [];
  if (kind === "Reply") return say(`${sender} answered: ${body}`);
  if (kind === "Message") return say(`${sender} said: ${body}`);
  const lanes = new Set(Array.from(prompt.matchAll(MENTION), ([, id = ""]) => id));
  if (lanes.size === 0) return say(`You said: ${prompt}`);
  const message = prompt.replace(MENTION, "$1");
  const calls = Array.from(lanes, (claw) => fauxToolCall("message_clawa", { claw, message }));
  return fauxAssistantMessage(calls, { stopReason: "toolUse" });
}

/** `demo/echo`: a scripted model that needs no key or network. */
export function demoProvider(): Provider {
  const faux = fauxProvider({ provider: DEMO_PROVIDER, models: [{ id: "echo" }] });
  const step: FauxResponseFactory = ({ messages }) => {
    faux.appendResponses([step]);
    return respond(messages);
  };
  faux.setResponses([step]);
  return faux.provider;
}
