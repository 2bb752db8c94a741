import { expect, test } from "vitest";
import { agentSettings } from "../../src/manifest/agent-settings.ts";
import { prepareFleet } from "../rig/index.ts";
import { MANIFEST, project } from "./project.ts";

const files = {
  [MANIFEST]: JSON.stringify({
    modelList: [{ modelName: "mine", model: "local/m:low", apiKey: "SECRET", apiBase: "http://u:SECRET@host.test" }],
    agents: { defaults: { maxMediaSize: "unlimited" }, profiles: { careful: { max_tokens: 8192 } } },
    clawas: { workers: [{ id: "coder", cwd: "home", profile: "careful", env: { TOKEN: "SECRET" } }] },
  }),
};

test("gives every agent setting with its source, and no secret", async () => {
  const { cli, root } = project(files, { PICOCLAW_AGENTS_DEFAULTS_STALL_TIMEOUT: "9" });
  const json = await cli("config", "show", "coder", "--max-iterations", "0", "--json").ok();
  expect(Object.keys(JSON.parse(json))).toEqual(["profile", ...Object.keys(agentSettings)]);
  expect(JSON.parse(json)).toMatchObject({
    model: { value: "mine", source: "modelList" },
    thinking: { value: "low", source: "modelList" },
    maxTokens: { value: 8192, source: "profile careful" },
    maxToolIterations: { value: 0, source: "flag --max-iterations" },
    maxMediaSize: { value: "unlimited", source: "agents.defaults" },
    maxDailyTokens: { value: 0, source: "built-in" },
    temperature: { value: null, source: "built-in" },
    stallTimeout: { value: 9, source: "environment PICOCLAW_AGENTS_DEFAULTS_STALL_TIMEOUT" },
    workspace: { value: `${root}/home`, source: "worker coder" },
  });
  const table = await cli("config", "show", "--profile", "careful").ok();
  expect(table).toMatch(/^maxTokens +profile careful +8192$/m);
  expect(table).toMatch(/^workspace +built-in +\/.*my project$/m);
  expect(json + table).not.toContain("SECRET");
});

test.each([
  [["codr"], "did you mean coder?"],
  [["--temperature", "-1"], "flag --temperature: temperature: is -1"],
  [["coder", "--profile", "x"], "the profiles are careful"],
])("%j is exit 2", async (args, error) => {
  const result = await project(files).cli("config", "show", ...args).result;
  expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(error) });
});

test("uses the running lane's flags, unless it is given its own", async () => {
  const fleet = await prepareFleet({ workers: ["coder"] });
  await fleet.ok("up", "--temperature", "0.25");
  const temperature = async (...flags: string[]) => (await fleet.json("config", "show", "coder", ...flags)).temperature;
  expect(await temperature()).toEqual({ value: 0.25, source: "flag --temperature" });
  expect(await temperature("--max-iterations", "1")).toEqual({ value: null, source: "built-in" });
});
