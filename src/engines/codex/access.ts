// Which model a Codex lane asks, where, and with what: from the manifest, else the environment, else Codex's login.
import { existsSync } from "node:fs";
import type { Endpoint, Environment, Worker } from "../../manifest/types.ts";
import { codexLogin } from "../../sandbox/logins.ts";
import { readPiFile } from "../pi/files.ts";

const OPENAI = "https://api.openai.com/v1";
const OPENAI_PROVIDERS = ["openai", "openai-codex"];

export type Route =
  | { kind: "api"; apiBase: string; apiKey: string | undefined }
  /** The file is used in place, since its refresh token works only once. */
  | { kind: "chatgpt"; login: string };

export interface Access extends Pick<Endpoint, "provider" | "contextWindow" | "cost"> {
  /** Unset leaves the choice to Codex. */
  model: string | undefined;
  route: Route;
}

/** Gives the problem, with its remedy, if there is no way to the model. */
export function accessOf({ model }: Pick<Worker, "model">, env: Environment): Access | string {
  const endpoint = model.kind === "endpoints" ? model.endpoints[0] : undefined;
  const { provider = "openai", contextWindow, cost } = endpoint ?? {};
  const chosen = { provider, contextWindow, cost, model: model.kind === "selector" ? model.selector : endpoint?.id };
  const api = (apiBase: string, apiKey?: string): Access => ({ ...chosen, route: { kind: "api", apiBase, apiKey } });

  if (!OPENAI_PROVIDERS.includes(provider)) {
    if (endpoint?.apiBase) return api(endpoint.apiBase, endpoint.apiKey);
    return (
      `Codex can't run ${provider}/${endpoint?.id}. Give this worker a model of OpenAI's, as "model": "openai/<id>", ` +
      `or set providers.${provider}.apiBase to a server that speaks the Responses API.`
    );
  }

  const login = codexLogin(env);
  const loginKey = readPiFile(login).OPENAI_API_KEY;
  const apiKey = endpoint?.apiKey || env.CODEX_API_KEY || env.OPENAI_API_KEY || (loginKey ? `${loginKey}` : undefined);
  const apiBase = endpoint?.apiBase ?? env.OPENAI_BASE_URL;
  // An account's sign-in is for its vendor alone, never for another server that speaks the same API.
  if (apiKey || apiBase) return api(apiBase || OPENAI, apiKey);
  if (existsSync(login)) return { ...chosen, route: { kind: "chatgpt", login } };
  return (
    "Codex is not logged in. Run `codex login -c cli_auth_credentials_store=file`, " +
    "or put OPENAI_API_KEY in .pi/claw.env."
  );
}
