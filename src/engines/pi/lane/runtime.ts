import { existsSync } from "node:fs";
import { join } from "node:path";
import type {
  AgentSessionRuntime,
  CreateAgentSessionRuntimeFactory,
  ExtensionFactory,
  InlineExtension,
  ModelRuntime,
  SettingsManager,
} from "@earendil-works/pi-coding-agent";
import { Failure } from "../../../system/failure.ts";
import { readPiFile, sessionsFolder, userPiFolder } from "../files.ts";
import type { PiSettings } from "../settings.ts";
import type { Gateway } from "./gateway/gateway.ts";
import { chooseModels, isPriced, type LaneModels, noPrice } from "./gateway/models.ts";
import type { Pi } from "./pi.ts";
import type { Toolbox } from "./tools/toolbox.ts";

/** The user's Pi settings that a lane does not take: its resources come from the manifest and its own folder. */
const NOT_INHERITED = ["packages", "extensions", "skills", "prompts", "themes", "sessionDir"];

/** The user's preferences with ours on top, in memory: nothing done in a lane changes the user's own Pi. */
function laneSettings(pi: Pi, { cwd, trusted }: PiSettings): SettingsManager {
  const user = Object.entries(readPiFile(userPiFolder(process.env), "settings.json"));
  const stored = {
    global: JSON.stringify({
      ...Object.fromEntries(user.filter(([name]) => !NOT_INHERITED.includes(name))),
      // The gateway retries and times out, where status can see it.
      retry: { enabled: false },
      httpIdleTimeoutMs: 0,
      cacheWarming: "off",
      lastChangelogVersion: pi.VERSION,
      quietStartup: true,
    }),
    project: JSON.stringify(trusted ? readPiFile(cwd, ".pi", "settings.json") : {}),
  };
  return pi.SettingsManager.fromStorage(
    {
      withLock(scope, change) {
        stored[scope] = change(stored[scope]) ?? stored[scope];
      },
    },
    { projectTrusted: trusted },
  );
}

/** Reads the user's own login and models in place, so that a refreshed token is never copied. */
function openModels(pi: Pi, laneFolder: string): Promise<ModelRuntime> {
  const ownElseLanes = (name: string) => {
    const own = join(userPiFolder(process.env), name);
    return existsSync(own) ? own : join(laneFolder, name);
  };
  return pi.ModelRuntime.create({
    authPath: ownElseLanes("auth.json"),
    modelsPath: ownElseLanes("models.json"),
    modelsStorePath: ownElseLanes("models-store.json"),
    refreshOnCreate: false,
  });
}

const piExtensions = (pi: Pi, { codemode, mcp }: Toolbox): InlineExtension[] =>
  Object.entries({
    codemode,
    "tool-search": pi.createToolSearchExtension(),
    mcp,
  }).map(([name, factory]) => ({ name, factory, builtin: true, replaceable: true }));

interface RuntimeParts {
  settings: PiSettings;
  /** Of the transcript. */
  path: string;
  extension: ExtensionFactory;
  gateway: Gateway;
  toolbox: Toolbox;
}

/** Pi's session runtime on the lane's transcript. Rejects with the cause if the lane can't work. */
export async function openRuntime(pi: Pi, parts: RuntimeParts): Promise<AgentSessionRuntime> {
  const { settings, path, extension, gateway, toolbox } = parts;
  const { cwd, folder } = settings;
  const modelRuntime = await openModels(pi, folder);
  let models: LaneModels | undefined;

  // Pi calls this again for each /new, /resume and /fork.
  const create: CreateAgentSessionRuntimeFactory = async ({ sessionManager, sessionStartEvent }) => {
    const settingsManager = laneSettings(pi, settings);
    const { httpProxy } = settingsManager.getGlobalSettings();
    if (httpProxy) for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) process.env[name] ??= httpProxy;
    const services = await pi.createAgentSessionServices({
      cwd,
      agentDir: folder,
      modelRuntime,
      settingsManager,
      resourceLoaderOptions: {
        ...toolbox.loaderOptions(),
        additionalSkillPaths: [join(cwd, "skills")].filter(existsSync),
        additionalExtensionPaths: settings.extensions,
        extensionFactories: [...piExtensions(pi, toolbox), { name: "orchestrator", factory: extension }],
      },
    });
    const errors = [
      ...services.resourceLoader.getExtensions().errors.map(({ path, error }) => `Extension ${path}: ${error}`),
      ...services.diagnostics.filter(({ type }) => type === "error").map(({ message }) => message),
    ];
    if (errors.length > 0) throw new Failure(errors.join("\n"));
    if (!models) {
      // Only now: an extension may have added a provider.
      models = await chooseModels(pi, modelRuntime, settings);
      gateway.install(modelRuntime, models);
    }
    const created = await pi.createAgentSessionFromServices({
      services,
      sessionManager,
      sessionStartEvent,
      model: models.primary[0]?.model,
      thinkingLevel: models.thinking,
      customTools: toolbox.definitions,
      // Of Pi's own tools, those that ours don't replace would run outside every rule.
      excludeTools: [
        ...["powershell", "grep", "find"].filter((name) => !toolbox.definitions.some((tool) => tool.name === name)),
        ...settings.withheldTools,
        ...settings.tools.denied.filter((pattern) => /^[\w*-]+$/.test(pattern)),
      ],
    });
    const { model } = created.session;
    if (models.primary.length === 0) {
      if (!model || modelRuntime.getAvailableSnapshot().length === 0) {
        throw new Failure(
          "No model is set, and Pi has no login or key. Set `model` in .pi/claw.jsonc, or log in to Pi.",
        );
      }
      if (settings.needsPrices && !isPriced(model)) throw new Failure(noPrice(model));
      models.primary.push({ model, priced: isPriced(model) });
    }
    return { ...created, services, diagnostics: services.diagnostics };
  };

  const sessionManager = pi.SessionManager.open(path, sessionsFolder(folder), cwd);
  return pi.createAgentSessionRuntime(create, { cwd, agentDir: folder, sessionManager });
}
