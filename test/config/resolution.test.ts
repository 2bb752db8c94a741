import { describe, expect, test } from "vitest";
import { flagsOf, type OverrideOptions } from "../../src/cli/flags.ts";
import { type Environment, explainSettings, type Flags, parseManifest } from "../../src/manifest/index.ts";
import type { ModelChoice, Worker } from "../../src/manifest/types.ts";

interface Case {
  own?: object;
  agents?: object;
  rest?: object;
  env?: Environment;
  flags?: OverrideOptions;
}

/** A manifest with the worker `a`, who gets the flags, and a plain `b`. */
function resolve({ own, agents, rest, env, flags }: Case) {
  const workers = [
    { id: "a", cwd: "home", ...own },
    { id: "b", cwd: "." },
  ];
  const sources = { manifest: JSON.stringify({ agents, clawas: { workers }, ...rest }), secrets: "" };
  const variables = { HOME: "/me", ...env };
  const given = flagsOf(flags ?? {});
  const byId: Record<string, Flags> = given ? { a: given } : {};
  const manifest = parseManifest("/p", sources, variables, byId);
  const [a, b] = manifest.workers as [Worker, Worker];
  return { ...manifest, a, b, shown: explainSettings("/p", sources, variables, "a", given).settings };
}

const named = (choice: ModelChoice) =>
  choice.kind === "endpoints" ? choice.endpoints.map(({ provider, id }) => `${provider} ${id}`).join() : choice.kind;

describe("levels", () => {
  const sources = [
    "flag --set",
    "worker a",
    "profile p",
    "environment PICOCLAW_AGENTS_DEFAULTS_MAX_TOKENS",
    "agents.defaults",
  ];

  test.each([...sources, "built-in"].map((source, index) => [source, index] as const))(
    "%s wins over all below it",
    (source, top) => {
      const at = (level: number) => (level >= top ? level + 1 : "");
      const { a, shown } = resolve({
        flags: { set: [`max_tokens=${at(0)}`] },
        own: { profile: "p", maxTokens: at(1) },
        agents: { profiles: { p: { max_tokens: at(2) } }, defaults: { maxTokens: at(4) } },
        env: { PICOCLAW_AGENTS_DEFAULTS_MAX_TOKENS: String(at(3)) },
      });
      const value = source === "built-in" ? 32768 : top + 1;
      expect([a.maxTokens, shown.maxTokens]).toEqual([value, { value, source }]);
    },
  );

  test("a profile's 0 and -1 inherit, but a temperature of 0 and unlimited are values", () => {
    const defaults = { maxTokens: 9, temperature: 0.5, maxToolIterations: 7 };
    const withProfile = (p: object) => resolve({ own: { profile: "p" }, agents: { defaults, profiles: { p } } });
    expect(withProfile({ max_tokens: 0, temperature: -1, max_tool_iterations: 0 }).a).toMatchObject(defaults);
    expect(withProfile({ max_tokens: 0, maxTokens: 3 }).a.maxTokens).toBe(3);
    const { a, shown } = withProfile({ maxTokens: "unlimited", temperature: 0, maxToolIterations: "unlimited" });
    expect(a).toMatchObject({ maxTokens: Infinity, temperature: 0, maxToolIterations: Infinity });
    expect(shown.maxToolIterations).toEqual({ value: "unlimited", source: "profile p" });
    expect(resolve({ agents: { defaults }, flags: { maxIterations: "0" } }).a.maxToolIterations).toBe(Infinity);
  });

  test("the profile is the flag's, the worker's, ORCHESTRATOR_PROFILE, then GRIP_PROFILE", () => {
    const agents = { profiles: Object.fromEntries([1, 2, 3, 4].map((n) => [`p${n}`, { maxTokens: n }])) };
    for (const top of [1, 2, 3, 4]) {
      const at = (n: number) => (n >= top ? `p${n}` : "");
      const env = { ORCHESTRATOR_PROFILE: at(3), GRIP_PROFILE: at(4) };
      const { a, main } = resolve({ agents, flags: { profile: at(1) }, own: { profile: at(2) }, env });
      expect([a.maxTokens, main.maxTokens]).toEqual([top, Math.max(top, 3)]);
    }
  });

  test("an unknown profile is an error with its place and the near names", () => {
    const agents = { profiles: { coder: {} } };
    expect(() => resolve({ agents, own: { profile: "codr" } })).toThrow(
      /:1:\d+: clawas.workers\[0\].profile: .*mean coder/,
    );
    expect(() => resolve({ agents, env: { GRIP_PROFILE: "Coder" } })).toThrow(
      /environment: GRIP_PROFILE: .*mean coder/,
    );
  });

  test("the fleet's cap and an agent's own both apply", () => {
    const { a, b, shown } = resolve({
      agents: { defaults: { maxDailyTokens: 100 }, profiles: { p: { maxDailyCost: 0.5 } } },
      env: { ORCHESTRATOR_AGENTS_DEFAULTS_MAX_DAILY_COST: "2.5" },
      own: { profile: "p", maxDailyTokens: 0 },
    });
    const shared = { fleet: { tokens: 100, dollars: 2.5 }, keyDollars: Infinity };
    expect(a.budgets).toEqual({ ...shared, own: { tokens: Infinity, dollars: 0.5 } });
    expect(b.budgets).toEqual({ ...shared, own: { tokens: Infinity, dollars: Infinity } });
    expect(shown.maxDailyTokens).toEqual({
      value: 0,
      source: "worker a",
      fleet: { value: 100, source: "agents.defaults" },
    });
  });

  test("only chat inherits workspace, and systemPromptFile starts at each agent's folder", () => {
    const { a, main } = resolve({ agents: { defaults: { workspace: "~/w", systemPromptFile: "me.md" } } });
    expect(a).toMatchObject({ cwd: "/p/home", systemPromptFile: "/p/home/me.md" });
    expect(main).toMatchObject({ cwd: "/me/w", systemPromptFile: "/me/w/me.md" });
  });

  test("the cache's lifetime is in a worker only while its cache is on", () => {
    const { a, b } = resolve({
      agents: { defaults: { semanticCacheTtl: 5 } },
      flags: { set: ["semanticCacheEnabled=True"] },
    });
    expect([a.cacheTtl, b.cacheTtl]).toEqual([5, undefined]);
  });
});

describe("flags and variables", () => {
  test.each(["x/1, y/2", '["x/1","y/2"]', "x/1,y/2,"])("take the list %s", (list) => {
    const { a } = resolve({
      env: { PICOCLAW_AGENTS_DEFAULTS_MODEL_FALLBACKS: list },
      flags: { set: [`imageModelFallbacks=${list}`] },
    });
    for (const models of [a.modelFallbacks, a.imageModels]) expect(models.map(named)).toEqual(["x 1", "y 2"]);
  });

  test("an empty list replaces the one below, and a broken one is an error", () => {
    const agents = { defaults: { modelFallbacks: ["x/1"] } };
    expect(resolve({ agents, flags: { set: ["modelFallbacks=[]"] } }).a.modelFallbacks).toEqual([]);
    expect(() => resolve({ env: { PICOCLAW_AGENTS_DEFAULTS_MODEL_FALLBACKS: "[a" } })).toThrow(
      /MODEL_FALLBACKS: must be a list/,
    );
  });

  test.each<[OverrideOptions, RegExp]>([
    [{ temperature: "3" }, /^flag --temperature: temperature: is 3, but must be a number from 0 to 2$/],
    [{ maxIterations: "many" }, /^flag --max-iterations: maxToolIterations: is "many"/],
    [{ set: ["maxTokns=1"] }, /^flag --set: maxTokns: unknown key; did you mean maxTokens/],
    [{ set: ["apiKey=SECRET"] }, /^flag --set: apiKey: unknown key(?!.*SECRET)/],
    [{ set: ["modelFallbacks=a/b,c/"] }, /^flag --set: modelFallbacks: item 2 is "c\/"/],
    [{ model: "a/b", set: ["model_name=c/d"] }, /model_name: is given twice \(first with --model\)/],
    [{ profile: "codr" }, /^flag --profile: there is no profile "codr"; did you mean coder/],
  ])("%j stops its own worker alone", (flags, error) => {
    const { a, b, flagErrors } = resolve({ flags, agents: { profiles: { coder: {} } } });
    expect(flagErrors).toEqual({ a: expect.stringMatching(error) });
    expect([a.problem, b.problem]).toEqual([flagErrors.a, undefined]);
  });
});

describe("models", () => {
  const modelList = [{ modelName: "mine", model: "local/m" }];

  test.each([
    ["openrouter", "openai/gpt-oss", "openrouter openai/gpt-oss"],
    ["openrouter", "openrouter/a/b", "openrouter a/b"],
    ["groq", "llama", "groq llama"],
    ["gemini", "google/g", "google g"],
    ["groq", "mine", "local m"],
    ["groq", "mine:low", "local m"],
  ])("provider %s with %s is %s, and moves no other model", (provider, model, expected) => {
    const { a } = resolve({
      own: { provider, model, modelFallbacks: ["x/1"], imageModel: "y/2" },
      rest: { modelList },
    });
    expect([a.model, ...a.modelFallbacks, ...a.imageModels].map(named)).toEqual([expected, "x 1", "y 2"]);
  });

  test("tiers reroute only a model that the agent did not choose, and only then can fail it", () => {
    const modelTiers = { enabled: true, low: "x/1", medium: "" };
    const agents = { defaults: { model: "d/m" }, modelTiers, profiles: { p: { model: "p/m" } } };
    const rest = { providers: { x: { apiKey: "${UNSET}" } } };
    for (const chosen of [{ own: { model: "w/m" } }, { own: { profile: "p" } }, { flags: { model: "f/m" } }]) {
      const { a, b } = resolve({ agents, rest, ...chosen });
      expect([a.tiers, a.problem]).toEqual([undefined, undefined]);
      expect(b.tiers).toEqual({ low: expect.objectContaining({ origin: "low (agents.modelTiers)" }) });
      expect(b.problem).toContain("UNSET");
    }
    expect(resolve({ agents: { modelTiers: { ...modelTiers, enabled: false } } }).a.tiers).toBeUndefined();
  });

  test("a selector among the fallbacks brings the keys for Pi, and says where it stands", () => {
    const { a, b } = resolve({
      own: { profile: "p" },
      agents: { defaults: { model: "d/m" }, profiles: { p: { modelFallbacks: ["haiku"] } } },
      rest: { providers: { anthropic: { apiKey: "k" } } },
    });
    expect(a.modelFallbacks).toEqual([{ kind: "selector", selector: "haiku", origin: "modelFallbacks (profile p)" }]);
    expect([a.env, b.env]).toEqual([{ ANTHROPIC_API_KEY: "k" }, {}]);
  });
});

describe("sections in the forms of other tools", () => {
  test("Grip's", () => {
    const blank = { model: "", max_tokens: 0, temperature: -1.0, max_tool_iterations: 0, system_prompt_file: "" };
    const { a, b } = resolve({
      own: { profile: "Night_Shift" },
      agents: {
        defaults: {
          model: "openrouter/v/m",
          provider: "",
          max_tool_iterations: 0,
          max_daily_tokens: 0,
          enable_self_correction: false,
          semantic_cache_enabled: true,
          semantic_cache_ttl: 90,
        },
        model_tiers: { enabled: true, low: "groq/s", medium: "", high: "anthropic/l" },
        profiles: { Night_Shift: blank },
      },
    });
    expect(a).toMatchObject({ maxToolIterations: Infinity, enableSelfCorrection: false, cacheTtl: 90, tiers: b.tiers });
    expect(Object.values(a.tiers ?? {}).map(named)).toEqual(["groq s", "anthropic l"]);
  });

  test("PicoClaw's", () => {
    const { main } = resolve({
      agents: {
        defaults: {
          model_name: "one",
          model_fallbacks: ["two-4.6"],
          image_model: "two-4.6",
          image_model_fallbacks: ["one"],
          temperature: null,
          max_media_size: 1024,
        },
      },
      rest: {
        model_list: [
          { model_name: "one", model: "openai/1", api_key: "k" },
          { model_name: "two-4.6", model: "anthropic/2" },
        ],
      },
      env: { PICOCLAW_AGENTS_DEFAULTS_WORKSPACE: "/elsewhere" },
    });
    expect(main).toMatchObject({ cwd: "/elsewhere", maxMediaSize: 1024 });
    expect([main.model, ...main.modelFallbacks, ...main.imageModels].map(named)).toEqual([
      "openai 1",
      "anthropic 2",
      "anthropic 2",
      "openai 1",
    ]);
  });

  test("picobot's", () => {
    const defaults = { maxTokens: 100, temperature: 0.3, maxToolIterations: 4 };
    const providers = { openai: { apiKey: "", apiBase: null }, local: { apiKey: "", apiBase: null } };
    const { main } = resolve({
      agents: { defaults: { ...defaults, workspace: "~/.bot", model: "local/m" } },
      rest: { providers },
    });
    expect(main).toMatchObject({ ...defaults, cwd: "/me/.bot" });
  });
});
