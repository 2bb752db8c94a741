import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { engineOf, whyUnconfined } from "../../engines/index.ts";
import { modelsOf } from "../../manifest/models-of.ts";
import { keyVariable } from "../../manifest/providers.ts";
import type { Endpoint, ModelChoice, Worker } from "../../manifest/types.ts";
import { pathBeyond } from "../../sandbox/fleet-path.ts";
import { messageOf } from "../../system/failure.ts";
import { type Finding, fault, ok, unconfined, warning } from "./check.ts";
import type { PiProbe, PiView } from "./pi.ts";

const LOG_IN = "log in to Pi";

/** With no `pi`, as when there is no Node to run it, what only Pi can tell is left out. */
export async function checkWorker(worker: Worker, agents: Worker[], pi: PiProbe | undefined): Promise<Finding[]> {
  const findings = [checkFolder(worker.cwd)];
  if (worker.problem) return [...findings, fault(worker.problem)];
  const engine = engineOf(worker);
  const env = { ...process.env, ...worker.shellEnv };
  const prospect = { worker, env, trustedPath: () => pathBeyond(agents, env) };
  const unfit = engine.unfit?.(prospect);
  if (unfit) return [...findings, fault(unfit)];
  // An engine that can't confine says so among its notices.
  const why = !engine.unconfined && whyUnconfined(worker);
  if (why) findings.push(unconfined(worker.id, why));
  findings.push(...(engine.notices?.(prospect) ?? []).map(warning));
  if (!engine.piModels) return [...findings, ok(`runs on ${worker.engine}`)];
  if (!pi) return findings;
  try {
    return [...findings, ...checkExtensions(worker), ...(await checkModels(worker, pi))];
  } catch (error) {
    return [...findings, fault(messageOf(error))];
  }
}

function checkFolder(cwd: string): Finding {
  let nearest = cwd;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  if (!statSync(nearest).isDirectory())
    return fault(`${nearest} is not a folder. Move it, or change the worker's cwd.`);
  try {
    accessSync(nearest, constants.X_OK | (nearest === cwd ? constants.R_OK : constants.W_OK));
    return ok(nearest === cwd ? `works in ${cwd}` : `will work in ${cwd}, which \`up\` makes`);
  } catch {
    return fault(`You have too few rights in ${nearest}. Change them, or the worker's cwd.`);
  }
}

/** They are not loaded: nothing of a project runs before `up`. */
function checkExtensions({ extensions }: Worker): Finding[] {
  return extensions
    .filter(isAbsolute)
    .map((file) =>
      existsSync(file)
        ? ok(`has the extension ${file}`)
        : fault(`The extension ${file} does not exist. Correct its path, or take it out.`),
    );
}

async function checkModels(worker: Worker, pi: PiProbe): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const model of modelsOf(worker)) {
    const origin = model.kind === "default" ? "" : `${model.origin}: `;
    for (const { status, detail } of await checkModel(model, worker, pi)) {
      const unsure = status === "fault" && worker.extensions.length > 0;
      findings.push(
        unsure
          ? warning(`${origin}${detail} One of its extensions may supply it.`)
          : { status, detail: origin + detail },
      );
    }
  }
  return findings;
}

async function checkModel(model: ModelChoice, worker: Worker, pi: PiProbe): Promise<Finding[]> {
  if (model.kind === "endpoints") return Promise.all(model.endpoints.map((one) => checkEndpoint(one, worker, pi)));
  const { models } = await pi.view(worker);
  const mend = `Put a key in .pi/claw.env, ${LOG_IN}, or name a provider/model such as demo/echo.`;
  if (model.kind === "default") {
    return [models.length > 0 ? ok("uses Pi's default model") : fault(`No model is named, and Pi has no key. ${mend}`)];
  }
  return [
    selects(model.selector, models)
      ? ok(`Pi has a key for a model that matches "${model.selector}"`)
      : fault(`No model that Pi has a key for matches "${model.selector}". ${mend}`),
  ];
}

/** Pi looks for the selector, less any thinking level, in ids and in names, which differ in punctuation. */
function selects(selector: string, models: PiView["models"]): boolean {
  const letters = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const wanted = letters(selector.replace(/:[a-z]+$/, ""));
  return models.some(({ id }) => letters(id).includes(wanted));
}

async function checkEndpoint(endpoint: Endpoint, worker: Worker, pi: PiProbe): Promise<Finding> {
  const { provider, id, apiKey, apiBase } = endpoint;
  const name = `${provider}/${id}`;
  if (provider === "demo") {
    return id === "echo" ? ok(`${name} is built in`) : fault(`There is no ${name}. The demo model is demo/echo.`);
  }
  // A server of the user's own may want no key. Another vendor's client does, whatever its address.
  if (apiBase && (apiKey || provider === "local" || provider === "openai" || !(await pi.knows(provider)))) {
    // The host alone, since the rest of a URL may hold a secret.
    return ok(`${name} is at ${new URL(apiBase).host}`);
  }

  const offered = (await pi.view(worker)).models.filter((model) => model.provider === provider);
  if (offered.length === 0) {
    if (!(await pi.knows(provider))) {
      return fault(`Pi knows no provider "${provider}". Correct ${name}, or set providers.${provider}.apiBase.`);
    }
    if (!apiKey) return fault(`${name} has no key. Put ${keyVariable(provider)} in .pi/claw.env, or ${LOG_IN}.`);
  } else if (!offered.some((model) => model.id === id)) {
    return warning(`${name} is not in Pi's catalogue, and is asked for as written. Check its spelling.`);
  }
  return ok(`${name} has ${apiKey ? "a key" : "a key or login through Pi"}`);
}
