import type { Api, Model } from "@earendil-works/pi-ai";
import type { ModelRuntime } from "@earendil-works/pi-coding-agent";
import { nearAliasError } from "../../../../manifest/near-aliases.ts";
import type { Endpoint, NamedModel, Tier } from "../../../../manifest/types.ts";
import { Failure, messageOf } from "../../../../system/failure.ts";
import { nearNames } from "../../../../system/near-names.ts";
import type { PiSettings } from "../../settings.ts";
import type { Pi } from "../pi.ts";
import { DEMO_PROVIDER, demoProvider } from "./demo.ts";

const CHAT_COMPLETIONS = "openai-completions";
const MESSAGES = "anthropic-messages";
/** Pi's clients refuse to run with no key at all, even against a server that wants none. */
const NO_KEY = "none";
const UNKNOWN_WINDOW = 128_000;

/** One place to send a request. Without a key of its own it uses what Pi finds: the environment or its login. */
export interface Target {
  model: Model<Api>;
  apiKey?: string;
  priced: boolean;
  /** Neither Pi nor the manifest says whether it takes images, so one that is attached is sent. */
  mayTakeImages?: boolean;
}

/** Each list of targets stands for one name in the manifest. */
export interface LaneModels {
  /** Empty leaves the choice to Pi. */
  primary: Target[];
  fallbacks: Target[][];
  images: Target[][];
  tiers: Partial<Record<Tier, Target[]>> | undefined;
  summaries: Target[][];
  all: Target[];
  thinking: ReturnType<Pi["resolveCliModel"]>["thinkingLevel"];
}

export const modelName = ({ provider, id }: Model<Api>): string => `${provider}/${id}`;

/** Pi gives a model whose price it does not know a price of zero. */
export const isPriced = ({ provider, cost }: Model<Api>): boolean =>
  provider === DEMO_PROVIDER || cost.input + cost.output > 0;

export const noPrice = (model: Model<Api>): string =>
  `maxDailyCost needs the price of ${modelName(model)}, which is not known. Give it a \`cost\` in modelList.`;

/** Anthropic's models take a temperature only while they don't think, and some take none at all. */
function thinksOrTakesTemperature(model: Model<Api>): boolean {
  if (model.api !== MESSAGES || !model.reasoning) return false;
  const { compat } = model as Model<typeof MESSAGES>;
  return compat?.supportsTemperature !== false && !compat?.supportsMidConvoEffort;
}

const noKey = (provider: string): Failure =>
  new Failure(
    `No key for ${provider}. Set providers.${provider}.apiKey in .pi/claw.jsonc, ` +
      "put the provider's key in the environment or .pi/claw.env, or log in to Pi.",
  );

/** Turns the manifest's choices into Pi models, and makes them known to Pi. Rejects if any of them can't work. */
export async function chooseModels(pi: Pi, runtime: ModelRuntime, settings: PiSettings): Promise<LaneModels> {
  const all: Target[] = [];
  let thinking: LaneModels["thinking"] = settings.thinking;

  async function select(named: NamedModel & { kind: "selector" }): Promise<Target> {
    const { selector } = named;
    const ids = runtime.getModels().map(({ id }) => id);
    const slip = nearAliasError(named, ids);
    if (slip) throw new Failure(slip);
    const { model, thinkingLevel } = pi.resolveCliModel({ cliModel: selector, modelRuntime: runtime });
    if (!model) throw new Failure(`Unknown model "${selector}". Name one of modelList, or write provider/model.`);
    if (!(await runtime.checkAuth(model.provider))) throw noKey(model.provider);
    if (all.length === 0) thinking ??= thinkingLevel;
    return { model, priced: isPriced(model) };
  }

  async function resolve(named: NamedModel): Promise<Target[]> {
    const thinks = thinking !== undefined && thinking !== "off";
    try {
      const targets =
        named.kind === "selector"
          ? [await select(named)]
          : await Promise.all(named.endpoints.map((endpoint) => targetFor(runtime, endpoint, thinks)));
      const unpriced = targets.find(({ priced }) => settings.needsPrices && !priced);
      if (unpriced) throw new Failure(noPrice(unpriced.model));
      all.push(...targets);
      return targets;
    } catch (error) {
      throw new Failure(`${named.origin}: ${messageOf(error)}`);
    }
  }

  const primary = settings.model.kind === "default" ? [] : await resolve(settings.model);
  // A temperature that the manifest asks for outranks a thinking level that Pi only defaults to.
  if (settings.temperature !== undefined && primary.some(({ model }) => thinksOrTakesTemperature(model))) {
    thinking ??= "off";
  }
  const fallbacks = await Promise.all(settings.modelFallbacks.map(resolve));
  const images = await Promise.all(settings.imageModels.map(resolve));
  const summaries = settings.consolidationModel ? [await resolve(settings.consolidationModel)] : [];
  const tiers = await Promise.all(
    Object.entries(settings.tiers ?? {}).map(async ([tier, named]) => [tier, await resolve(named)]),
  );
  // Only now, since registering changes what Pi knows and finds configured. The first choice is registered last, to win.
  for (const { model } of all.toReversed()) await register(runtime, model);
  return { primary, fallbacks, images, tiers: settings.tiers && Object.fromEntries(tiers), summaries, all, thinking };
}

async function targetFor(runtime: ModelRuntime, endpoint: Endpoint, thinks: boolean): Promise<Target> {
  const { provider, id, apiBase } = endpoint;
  if (provider === DEMO_PROVIDER && !apiBase) runtime.registerNativeProvider(demoProvider());
  const known = runtime.getModel(provider, id);
  const siblings = runtime.getModels(provider);
  // A provider with several APIs, such as OpenRouter, serves every model over chat completions.
  const sibling = known ?? siblings.find(({ api }) => api === CHAT_COMPLETIONS) ?? siblings[0];
  const baseUrl = apiBase ?? sibling?.baseUrl;
  if (baseUrl === undefined || (provider === DEMO_PROVIDER && !apiBase && !known)) {
    const names = runtime.getProviders().map((candidate) => candidate.id);
    const [near] = nearNames(provider, names).filter((name) => name !== provider);
    const hint = near ? `Did you mean ${near}? For a server of your own, set` : "Set";
    throw new Failure(`Unknown model "${provider}/${id}". ${hint} providers.${provider}.apiBase in .pi/claw.jsonc.`);
  }
  const compatible = !sibling || (apiBase !== undefined && (provider === "openai" || provider === "local"));
  const api = compatible ? CHAT_COMPLETIONS : sibling.api;
  const model: Model<Api> = {
    reasoning: thinks,
    contextWindow: UNKNOWN_WINDOW,
    // Its limit is not known, so only maxTokens caps a response.
    maxTokens: endpoint.contextWindow ?? UNKNOWN_WINDOW,
    input: ["text"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    name: id,
    ...known,
    id,
    provider,
    // People write an address with its /v1, and Anthropic's client adds its own.
    baseUrl: api === MESSAGES ? baseUrl.replace(/\/v1\/?$/, "") : baseUrl,
    api,
    ...(compatible && known?.api !== CHAT_COMPLETIONS && { compat: undefined }),
    ...(endpoint.contextWindow && { contextWindow: endpoint.contextWindow }),
    ...(endpoint.images !== undefined && { input: endpoint.images ? ["text", "image"] : ["text"] }),
    ...(endpoint.cost && { cost: endpoint.cost }),
  };
  const priced = endpoint.cost !== undefined || isPriced(model);
  const target = { model, priced, mayTakeImages: !known && endpoint.images === undefined };
  if (endpoint.apiKey) return { ...target, apiKey: endpoint.apiKey };
  const login = sibling && (await runtime.checkAuth(provider));
  // An account's sign-in token is for its vendor alone, never for another server that speaks the same API.
  if (login && !(compatible && login.type === "oauth")) return target;
  if (compatible) return { ...target, apiKey: NO_KEY };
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
