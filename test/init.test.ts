import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { getBuiltinModels } from "@earendil-works/pi-ai/providers/all";
import { describe, expect, onTestFinished, test } from "vitest";
import { defaultModelPerProvider } from "../node_modules/@earendil-works/pi-coding-agent/dist/core/model-resolver.js";
import { loadManifest, manifestJsonSchema } from "../src/manifest/index.ts";
import { DEFAULT_MODELS } from "../src/manifest/starter/find-model.ts";
import { Command, type Env } from "./rig/command.ts";
import { builtCli, userNode } from "./rig/paths.ts";

/** An empty project beside a home folder. The paths of `files` start at the project. */
function project(files: Record<string, string> = {}, variables: Env = {}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "init-")));
  onTestFinished(() => rmSync(base, { recursive: true }));
  const root = join(base, "my project");
  mkdirSync(root);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const env = { PATH: process.env.PATH, HOME: join(base, "home"), ...variables };
  return {
    root,
    cli: (...args: string[]) => new Command(userNode, [builtCli, ...args], { cwd: root, env }),
    git: (...args: string[]) => execFileSync("git", args, { cwd: root, env, encoding: "utf8", stdio: "pipe" }),
    read: (path: string) => readFileSync(join(root, path), "utf8"),
    workers: () => loadManifest(root, env).workers,
  };
}

describe("init", () => {
  test("with no key, writes an assistant on the demo model and says so", async () => {
    const { cli, workers, root } = project();
    expect(await cli("init").ok()).toMatch(/demo\/echo.*no key.*Next: orchestrator up/s);
    expect(workers()).toMatchObject([
      { id: "assistant", cwd: join(root, "clawas/assistant"), model: { endpoints: [{ provider: "demo" }] } },
    ]);
    expect(await cli("config", "check").result).toMatchObject({ code: 0, stderr: "" });
  });

  test("its commented-out settings are valid once the slashes go", async () => {
    const { cli, read } = project();
    await cli("init").ok();
    const uncommented = read(".pi/claw.jsonc").replace(/\/\/ (?=["\]]| {2}\{)/g, "");
    expect(project({ ".pi/claw.jsonc": uncommented }).workers()[0]?.thinking).toBe("high");
  });

  test("in a git repository, puts a coder on it and keeps claw.env out of git", async () => {
    const { cli, git, read, workers, root } = project({ ".pi/.gitignore": "claw.env\n!*.env\nmine" });
    git("init");
    await cli("init").ok();
    expect(workers()).toMatchObject([{ id: "coder", cwd: root }]);
    expect(git("check-ignore", ".pi/claw.env", ".pi/mine", ".pi/claw.jsonc")).toBe(".pi/claw.env\n.pi/mine\n");
    const rules = read(".pi/.gitignore");
    rmSync(join(root, ".pi/claw.jsonc"));
    await cli("init").ok();
    expect(read(".pi/.gitignore")).toBe(rules);
  });

  test("writes a team whose members have homes and roles", async () => {
    const { cli, git, workers, root } = project();
    git("init");
    await cli("init", "--template", "team").ok();
    const role = { description: expect.any(String), instructions: expect.any(String) };
    expect(workers()).toMatchObject(
      ["lead", "coder", "reviewer"].map((id) => ({ id, cwd: join(root, "clawas", id), ...role })),
    );
  });

  test("never overwrites, and writes nothing on bad input", async () => {
    const taken = project({ ".pi/claw.jsonc": "mine" });
    expect(await taken.cli("init").result).toMatchObject({ code: 2, stderr: expect.stringContaining("exists") });
    expect(taken.read(".pi/claw.jsonc")).toBe("mine");
    const { cli, root } = project();
    const unknown = await cli("init", "--template", "tem").result;
    expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining("assistant or team") });
    expect((await cli("-C", "absent", "init").result).code).toBe(2);
    expect(existsSync(join(root, ".pi"))).toBe(false);
  });

  const login = JSON.stringify({ groq: { type: "api_key", key: "SECRET" } });
  const chosen = JSON.stringify({ defaultProvider: "groq", defaultModel: "mine" });
  const inHome = (name: string) => `../home/.pi/agent/${name}`;

  test.each<[string, Record<string, string>, Env, string]>([
    [
      "groq/mine",
      { [inHome("settings.json")]: chosen, [inHome("auth.json")]: login },
      { XAI_API_KEY: "x" },
      "auth.json",
    ],
    [
      `google/${DEFAULT_MODELS.google}`,
      { [inHome("auth.json")]: login },
      { GEMINI_API_KEY: "SECRET" },
      "GEMINI_API_KEY",
    ],
    [`xai/${DEFAULT_MODELS.xai}`, { ".pi/claw.env": "XAI_API_KEY=SECRET" }, {}, "XAI_API_KEY in .pi/claw.env"],
    [
      `groq/${DEFAULT_MODELS.groq}`,
      { "pi/auth.json": login, "pi/settings.json": "{" },
      { PI_CODING_AGENT_DIR: "pi" },
      "pi/auth.json",
    ],
  ])("finds %s, and says where its key is but not what", async (model, files, env, where) => {
    const { cli, read } = project(files, env);
    const printed = await cli("init").ok();
    expect(printed).toContain(`Model: ${model}`);
    expect(printed).toContain(where);
    expect(read(".pi/claw.jsonc")).toContain(`"model": "${model}"`);
    expect(printed + read(".pi/claw.jsonc")).not.toContain("SECRET");
  });

  test("--json gives the same facts, and the next command keeps -C", async () => {
    const { cli, root } = project();
    expect(JSON.parse(await cli("-C", root, "init", "--json").ok())).toEqual({
      path: join(root, ".pi/claw.jsonc"),
      workers: ["assistant"],
      model: "demo/echo",
      source: "demo",
      key: null,
      next: expect.stringContaining(`orchestrator -C '${root}' up`),
    });
  });

  test.each(Object.entries(DEFAULT_MODELS))("the default for %s is Pi's, and in its catalogue", (provider, id) => {
    expect(defaultModelPerProvider).toHaveProperty([provider], id);
    expect(getBuiltinModels(provider as never)).toContainEqual(expect.objectContaining({ id }));
  });
});

describe("config", () => {
  test("check exits 2 with every error", async () => {
    const { cli } = project({ ".pi/claw.jsonc": '{\n  "clawaz": {},\n  "bootstrapped": 1\n}' });
    const errors = [
      "claw.jsonc:2:3: clawaz: unknown key; did you mean clawas?",
      "claw.jsonc:3:19: bootstrapped: is 1, but must be true or false",
    ];
    expect(await cli("config", "check").result).toEqual({ code: 2, stdout: "", stderr: `${errors.join("\n")}\n` });
    const { code, stdout } = await cli("config", "check", "--json").result;
    expect([code, JSON.parse(stdout)]).toMatchObject([2, { valid: false, errors }]);
  });

  test("check shows notices and the workers that can't start, but no secret", async () => {
    const workers = [
      { id: "a", cwd: ".", env: { KEY: "SECRET" }, fastMode: true },
      { id: "b", cwd: ".", env: { KEY: "${UNSET}" } },
    ];
    const { cli } = project({ ".pi/claw.jsonc": JSON.stringify({ clawas: { workers } }) });
    expect(await cli("config", "check").result).toEqual({
      code: 0,
      stdout: expect.stringContaining("is valid: 2 workers: a, b"),
      stderr: expect.stringMatching(/fastMode.*\nb can't start: .*UNSET/),
    });
    expect(JSON.parse(await cli("config", "check", "--json").ok())).toEqual({
      valid: true,
      errors: [],
      workers: [
        { id: "a", enabled: true, problem: null },
        { id: "b", enabled: true, problem: expect.stringContaining("UNSET") },
      ],
      notices: [expect.stringContaining("fastMode")],
    });
  });

  test("schema needs no project", async () => {
    expect(JSON.parse(await project().cli("config", "schema").ok())).toEqual(manifestJsonSchema());
  });
});
