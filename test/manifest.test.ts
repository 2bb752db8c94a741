import { describe, expect, test } from "vitest";
import { type Environment, parseManifest } from "../src/manifest/index.ts";

const parse = (manifest: object | string, env: Environment = {}, secrets = "") =>
  parseManifest(
    "/project",
    { manifest: typeof manifest === "string" ? manifest : JSON.stringify(manifest), secrets },
    { HOME: "/home/me", ...env },
  );

/** The one worker of a manifest, with these settings of its own and the rest around it. */
const worker = (own: object, rest: object = {}, env: Environment = {}, secrets = "") =>
  parse({ ...rest, clawas: { workers: [{ id: "a", cwd: ".", ...own }] } }, env, secrets).workers[0];

const endpoints = (...list: object[]) => ({ kind: "endpoints", endpoints: list, origin: expect.any(String) });
const selector = (name: string) => ({ kind: "selector", selector: name, origin: expect.any(String) });

describe("reading", () => {
  test("fills in the defaults", () => {
    const uncapped = { tokens: Infinity, dollars: Infinity };
    const builtIn = {
      enabled: true,
      extensions: [],
      env: {},
      model: { kind: "default" },
      modelFallbacks: [],
      imageModels: [],
      enableSelfCorrection: true,
      maxTokens: 32768,
      maxToolIterations: 200,
      maxRepeatedCalls: 5,
      maxMediaSize: 20971520,
      maxChainMessages: 100,
      budgets: { fleet: uncapped, own: uncapped, keyDollars: 50 },
      fallbackCooldown: 60,
      outageTimeout: 21600,
      stallTimeout: 300,
      freezeTimeout: 30,
      execTimeout: 600,
      approvalTimeout: Infinity,
      ownVariables: [],
      paths: { restrictToWorkspace: true, allowReadOutsideWorkspace: false, allowPaths: [], blockPaths: [] },
      tools: { allowed: [], denied: [], dryRun: false, permissionMode: "acceptEdits" },
      context: { memoryPassPercent: 90, autoConsolidate: true },
      maxSubagentDepth: 2,
      schedules: [],
      engine: "pi",
      sdkModel: "claude-sonnet-4-6",
      command: [],
      sleepAfter: 1800,
      mcpServers: [],
      web: {
        allowHosts: [],
        timeout: 30,
        browser: { headless: true, timeout: 30000, viewportWidth: 1280, viewportHeight: 720 },
      },
    };
    expect(parse({ clawas: { workers: [{ id: "a", cwd: "homes/a" }] } })).toStrictEqual({
      names: { human: "human", main: "Clawa", fleet: "Clawas", sessionPrefix: "Clawas" },
      placement: { stateFolder: "clawas", socketFolder: "clawas-control", tmuxSession: "clawas" },
      notices: [],
      far: [],
      flagErrors: {},
      bootstrapped: true,
      baseDir: "/project/clawas",
      heartbeatMinutes: 30,
      keyVariables: [],
      pools: [],
      workers: [{ ...builtIn, id: "a", title: "a", cwd: "/project/homes/a", autostart: true, reportMode: "auto" }],
      main: { ...builtIn, id: "main", title: "Clawa", cwd: "/project", autostart: false, reportMode: "off" },
    });
  });

  test("takes snake_case, aliases, comments, trailing commas, a BOM and CRLF", () => {
    const text = `\ufeff// fleet
      { "clawa": { "human_name": "H", "main_claw_name": "M", "clawasName": "F", "worker_session_prefix": "P",
                   "control_plane_dir": "state", "controlSocketDir": "sock", },
        "clawas": { "tmux_session": "s", "workers": [
          { "id": "a", /* old name */ "workspace": "~/a", "initial_prompt": "see http://x // y", "report_mode": "off",
            "title": "T", "emoji": "🔎", "description": "D", "instructions": "I", "enabled": false, "autostart": false },
        ] } }`;
    expect(parse(text.replaceAll("\n", "\r\n"))).toMatchObject({
      names: { human: "H", main: "M", fleet: "F", sessionPrefix: "P" },
      placement: { stateFolder: "state", socketFolder: "sock", tmuxSession: "s" },
      workers: [
        {
          cwd: "/home/me/a",
          startupPrompt: "see http://x // y",
          reportMode: "off",
          title: "T",
          emoji: "🔎",
          description: "D",
          instructions: "I",
          enabled: false,
          autostart: false,
        },
      ],
    });
  });

  test('null and "" are unset, and an alias may repeat a value', () => {
    const unset = { title: "", enabled: null, extensions: "", thinking: null, env: { A: null }, workspace: "." };
    expect(worker(unset, { providers: null, agents: "" })).toStrictEqual(worker({}));
    expect(worker({ model: "", model_name: "x" })?.model).toEqual(selector("x"));
  });

  test("extension paths start at the root, and Pi's sources stay as typed", () => {
    const sources = ["builtin:mcp", "npm:@a/b@1", "git:example.com/a/b", "https://example.com/a"];
    expect(worker({ cwd: "deep/er", extensions: ["x.ts", "~/y.ts", "/z.ts", ...sources] })?.extensions).toEqual([
      "/project/x.ts",
      "/home/me/y.ts",
      "/z.ts",
      ...sources,
    ]);
  });

  test("env keeps its names and numbers as typed", () => {
    const env = '{ "my_var": 1.10, "myVar": false, "BIG": 12345678901234567890, "__proto__": "p" }';
    const [one] = parse(`{ "clawas": { "workers": [{ "id": "a", "cwd": ".", "env": ${env} }] } }`).workers;
    expect(Object.entries(one?.env ?? {})).toEqual([
      ["BIG", "12345678901234567890"],
      ["__proto__", "p"],
      ["myVar", "false"],
      ["my_var", "1.10"],
    ]);
  });

  test("what has no effect gives a notice, unless it is turned off", () => {
    const manifest = (on: boolean) => ({
      clawa: on ? { compaction: {}, context_management: 1 } : {},
      clawas: { workers: [{ id: "a", cwd: ".", discordEnabled: on, ...(on && { fastMode: true }) }] },
    });
    expect(parse(manifest(false)).notices).toEqual([]);
    expect(parse(manifest(true)).notices.map((notice) => notice.split(": ")[1])).toEqual([
      "clawa.compaction",
      "clawa.context_management",
      "clawas.workers[0].discordEnabled",
      "clawas.workers[0].fastMode",
    ]);
  });
});

describe("agent settings", () => {
  test("the worker wins, then our variable, PicoClaw's, and agents.defaults", () => {
    const defaults = { agents: { defaults: { stall_timeout: 4 } } };
    const theirs = { PICOCLAW_AGENTS_DEFAULTS_STALL_TIMEOUT: "3" };
    const both = { ...theirs, ORCHESTRATOR_AGENTS_DEFAULTS_STALL_TIMEOUT: "2" };
    const found = [
      worker({ stallTimeout: 1 }, defaults, both),
      worker({}, defaults, both),
      worker({}, defaults, theirs),
      worker({}, defaults, { PICOCLAW_AGENTS_DEFAULTS_STALL_TIMEOUT: "" }),
    ];
    expect(found.map((one) => one?.stallTimeout)).toEqual([1, 2, 3, 4]);
  });

  test("0 is a value, and unlimited lifts a limit at any level", () => {
    const defaults = { agents: { defaults: { outageTimeout: 5, freezeTimeout: "unlimited" } } };
    const env = { ORCHESTRATOR_AGENTS_DEFAULTS_MAX_CHAIN_MESSAGES: "unlimited" };
    expect(worker({ outageTimeout: 0, stallTimeout: "unlimited" }, defaults, env)).toMatchObject({
      outageTimeout: 0,
      stallTimeout: Infinity,
      freezeTimeout: Infinity,
      maxChainMessages: Infinity,
    });
  });

  test("an alias has a variable too, and a name of digits stays a name", () => {
    const { model } = worker({}, {}, { PICOCLAW_AGENTS_DEFAULTS_MODEL_NAME: "4" }) ?? {};
    expect(model).toEqual(selector("4"));
  });
});

describe("models", () => {
  const modelList = [
    { modelName: "pool", model: "local/a", apiBase: "http://one.test/v1", contextWindow: 8000, images: true },
    { modelName: "bare", model: "gpt-x", apiKey: "own", cost: { input: 1, output: 2, cache_read: 0 } },
    { modelName: "pool", model: "local/b" },
  ];
  const pool = endpoints(
    { provider: "local", id: "a", apiBase: "http://one.test/v1", contextWindow: 8000, images: true },
    { provider: "local", id: "b" },
  );
  const bare = endpoints({
    provider: "openai",
    id: "gpt-x",
    apiKey: "own",
    cost: { input: 1, output: 2, cacheRead: 0, cacheWrite: 1 },
  });

  test.each([
    [null, pool, undefined],
    ["pool", pool, undefined],
    ["pool:low", pool, "low"],
    ["bare", bare, undefined],
    ["gpt-x", bare, undefined],
    ["openai/gpt-x:high", bare, "high"],
    ["openrouter/a/b:free", endpoints({ provider: "openrouter", id: "a/b:free" }), undefined],
    ["ollama/q:8b:xhigh", endpoints({ provider: "ollama", id: "q:8b" }), "xhigh"],
    ["gemini/g", endpoints({ provider: "google", id: "g" }), undefined],
    ["demo/echo", endpoints({ provider: "demo", id: "echo" }), undefined],
    ["sonnet:high", selector("sonnet:high"), undefined],
  ])("resolves %s", (model, choice, thinking) => {
    const found = worker({ model }, { modelList }, { DEMO_API_KEY: "unused" });
    expect([found?.model, found?.thinking]).toStrictEqual([choice, thinking]);
  });

  test("a selector that is nearly an alias gives a notice", () => {
    const workers = ["Pool", "sonnet"].map((model) => ({ id: model, cwd: ".", model }));
    expect(parse({ modelList, clawas: { workers } }).notices).toEqual([expect.stringMatching(/"Pool".*mean "pool"/)]);
  });

  test("thinking wins over a suffix", () => {
    expect(worker({ model: "p/m:high" }, { agents: { defaults: { thinking: "off" } } })).toMatchObject({
      model: endpoints({ id: "m" }),
      thinking: "off",
    });
  });

  test("a key comes from the entry, the provider, the worker's env, the environment, then claw.env", () => {
    const sources = ["entry", "provider", "worker", "environment", "file"];
    for (const [index, first] of sources.entries()) {
      const from = (source: string) => (sources.indexOf(source) >= index ? source : "");
      const found = worker(
        { env: { GEMINI_API_KEY: from("worker") } },
        {
          modelList: [{ modelName: "m", model: "google/g", apiKey: from("entry") }],
          providers: { gemini: { apiKey: from("provider"), apiBase: "https://proxy.test" } },
        },
        { GEMINI_API_KEY: from("environment") },
        "GEMINI_API_KEY=file",
      );
      expect(found?.model).toEqual(
        endpoints({ provider: "google", id: "g", apiKey: first, apiBase: "https://proxy.test" }),
      );
    }
  });

  test("where Pi picks the provider, the keys go into the lane's environment", () => {
    const providers = {
      gemini: { apiKey: "g" },
      "my-host": { apiKey: "provider" },
      groq: { apiKey: "${UNSET}" },
      openai: { apiKey: "for-the-proxy", apiBase: "https://proxy.test" },
    };
    const { workers, notices } = parse(
      { providers, clawas: { workers: [{ id: "a", cwd: ".", model: "sonnet", env: { OWN_API_KEY: "worker" } }] } },
      { XAI_API_KEY: "inherited" },
      "A_API_KEY=a\nXAI_API_KEY=file\nOWN_API_KEY=file\nMY_HOST_API_KEY=file\nOTHER=o",
    );
    expect(workers[0]?.env).toEqual({
      A_API_KEY: "a",
      GEMINI_API_KEY: "g",
      MY_HOST_API_KEY: "provider",
      OWN_API_KEY: "worker",
    });
    expect(workers[0]?.problem).toBeUndefined();
    expect(notices.join("\n")).toMatch(/XAI_API_KEY.*\nproviders.groq.*UNSET.*\nproviders.openai.*apiBase/);
  });
});

describe("variables", () => {
  const fleet = {
    providers: { p: { apiKey: "${P}" }, q: { apiKey: "${Q}", apiBase: "${BASE}/v1" } },
    clawas: { workers: ["p", "q"].map((id) => ({ id, cwd: ".", model: `${id}/m` })) },
  };

  test("are expanded once, and $${ is literal", () => {
    const env = { A: "${X}-${Y}", B: "$${X} $X $$ $" };
    expect(worker({ env }, {}, { X: "${Y}$&" }, "Y=y")?.env).toEqual({ A: "${Y}$&-y", B: "${X} $X $$ $" });
  });

  test("an unset one stops only the workers that need it", () => {
    const [p, q] = parse(fleet, { P: "1", Q: "" }).workers;
    expect(p?.problem).toBeUndefined();
    expect(q?.problem).toMatch(/providers.q.apiKey needs \$\{Q\}.*providers.q.apiBase needs \$\{BASE\}/);
    expect(worker({ env: { A: "${toString}" } })?.problem).toContain("env.A needs ${toString}");
  });

  test("an address that is no URL once filled in stops its worker, and is not shown", () => {
    const { problem } = parse(fleet, { Q: "1", BASE: "sk-secret" }).workers[1] ?? {};
    expect(problem).toContain("URL");
    expect(problem).not.toContain("sk-secret");
  });

  test("a changed key changes only the worker that uses it", () => {
    const [before, after] = ["1", "2"].map((key) => parse(fleet, {}, `P=p\nQ=${key}\nZ_API_KEY=${key}`).workers);
    expect(after?.[0]).toStrictEqual(before?.[0]);
    expect(after?.[1]).not.toEqual(before?.[1]);
  });

  test("the environment wins over claw.env, with a notice only where that matters", () => {
    const { workers, notices } = parse(fleet, { P: "env", Q: "same", IDLE: "1" }, "P=file\nQ=same\nIDLE=2");
    expect(workers[0]?.model).toMatchObject(endpoints({ apiKey: "env" }));
    expect(notices).toEqual(["P from the environment overrides a different value in claw.env"]);
  });

  test.each([
    ["\ufeffA=x\r\n", "x"],
    ["B=1\rA=x\r", "x"],
    ["B= \nA=x", "x"],
    ["B=1\n \n  # A=no\n\texport A = x\t\n# A=no", "x"],
    ["B= # none\nA=x y # note", "x y"],
    ['A="a#b" # note', "a#b"],
    ["A='a\\n\"b'", 'a\\n"b'],
    ['A="one\nB=two"\nB=1', "one\nB=two"],
    ["A=\nA=abc==", "abc=="],
  ])("claw.env %j gives %j", (secrets, value) => {
    expect(worker({ env: { V: "${A}" } }, {}, {}, secrets)?.env.V).toBe(value);
  });
});

test("commands don't inherit a variable that the memory's remote takes a login from", () => {
  const { keyVariables } = parse({ knowledge: { remote: "https://${USER}:${KB_LOGIN}@example.com/kb.git" } });
  expect(keyVariables).toEqual(["KB_LOGIN"]);
});
