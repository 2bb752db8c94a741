import type { Api, Model } from "@earendil-works/pi-ai";
import type { ModelRuntime } from "@earendil-works/pi-coding-agent";
import type { Endpoint } from "../../../manifest/types.ts";
import { Failure } from "../../../system/failure.ts";
import { nearNames } from "../../../system/near-names.ts";
import type { PiSettings } from "../settings.ts";
import { DEMO_PROVIDER, demoProvider } from "./demo.ts";
import type { Pi } from "./pi.ts";

const CHAT_COMPLETIONS = "openai-completions";
/** Pi's clients refuse to run with no key at all, even against a server that wants none. */
const NO_KEY = "none";

/** One place to send a request. Without a key of its own it uses what Pi finds: the environment or its login. */
export interface Target {
  model: Model<Api>;
  apiKey?: string;
}

export interface LaneModel {
  /** Unset leaves the choice to Pi. */
  model?: Model<Api>;
  thinking?: ReturnType<Pi["resolveCliModel"]>["thinkingLevel"];
  targets: Target[];
}

const noKey = (provider: string): Failure =>
  new Failure(
    `No key for ${provider}. Set providers.${provider}.apiKey in .pi/claw.jsonc, ` +
      "put the provider's key in the environment or .pi/claw.env, or log in to Pi.",
  );

/** Turns the manifest's choice into Pi models, and makes them known to Pi. Rejects if no request could succeed. */
export async function chooseModel(pi: Pi, runtime: ModelRuntime, settings: PiSettings): Promise<LaneModel> {
  const { model: choice, thinking } = settings;
  if (choice.kind === "default") return { thinking, targets: [] };
  if (choice.kind === "selector") {
    const { model, thinkingLevel } = pi.resolveCliModel({ cliModel: choice.selector, modelRuntime: runtime });
    if (!model) {
      throw new Failure(`Unknown model "${choice.selector}". Name one of modelList, or write provider/model.`);
    }
    if (!(await runtime.checkAuth(model.provider))) throw noKey(model.provider);
    return { model, thinking: thinking ?? thinkingLevel, targets: [] };
  }
  const thinks = thinking !== undefined && thinking !== "off";
  const targets: Target[] = [];
  // All are described before any is registered, since registering changes what Pi knows and finds configured.
  for (const endpoint of choice.endpoints) targets.push(await targetFor(runtime, endpoint, thinks));
  const [first] = targets;
  for (const target of targets.toReversed()) await register(runtime, target.model);
  return { model: first?.model, thinking, targets };
}

async function targetFor(runtime: ModelRuntime, endpoint: Endpoint, thinks: boolean): Promise<Target> {
  const { provider, id, apiBase } = endpoint;
  if (provider === DEMO_PROVIDER && !apiBase) runtime.registerNativeProvider(demoProvider());
  const known = runtime.getModel(provider, id);
  const sibling = known ?? runtime.getModels(provider)[0];
  const baseUrl = apiBase ?? sibling?.baseUrl;
  if (baseUrl === undefined || (provider === DEMO_PROVIDER && !apiBase && !known)) {
    const names = runtime.getProviders().map((candidate) => candidate.id);
    const [near] = nearNames(provider, names).filter((name) => name !== provider);
    const hint = near ? `Did you mean ${near}? For a server of your own, set` : "Set";
    throw new Failure(`Unknown model "${provider}/${id}". ${hint} providers.${provider}.apiBase in .pi/claw.jsonc.`);
  }
  const compatible = !sibling || (apiBase !== undefined && (provider === "openai" || provider === "local"));
  const model: Model<Api> = {
    reasoning: thinks,
    contextWindow: 128_000,
    maxTokens: 16_384,
    input: ["text"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    name: id,
    ...known,
    id,
    provider,
    baseUrl,
    api: compatible ? CHAT_COMPLETIONS : sibling.api,
    ...(compatible && known?.api !== CHAT_COMPLETIONS && { compat: undefined }),
    ...(endpoint.contextWindow && { contextWindow: endpoint.contextWindow }),
    ...(endpoint.images !== undefined && { input: endpoint.images ? ["text", "image"] : ["text"] }),
    ...(endpoint.cost && { cost: endpoint.cost }),
  };
  if (endpoint.apiKey) return { model, apiKey: endpoint.apiKey };
  const login = sibling && (await runtime.checkAuth(provider));
  // An account's sign-in token is for its vendor alone, never for another server that speaks the same API.
  if (login && !(compatible && login.type === "oauth")) return { model };
  if (compatible) return { model, apiKey: NO_KEY };
  throw noKey(provider);
}

/** Pi checks that a model is listed and has a key before it takes a typed prompt. The gateway supplies the real key. */
async function register(runtime: ModelRuntime, model: Model<Api>): Promise<void> {
  const { provider } = model;
  if (runtime.getRegisteredNativeProvider(provider)) return;
  const others = runtime.getModels(provider).filter(({ id }) => id !== model.id);
  const configured = runtime.getProvider(provider) && (await runtime.checkAuth(provider));
  runtime.registerProvider(provider, { models: [...others, model], ...(!configured && { apiKey: NO_KEY }) });
}
