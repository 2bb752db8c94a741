// A limit on the size of files cuts a write short, as a full disk does.
import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { filesIn } from "../import/helpers.ts";
import { type Fleet, prepareFleet } from "../rig/index.ts";
import { builtCli, userNode } from "../rig/paths.ts";

const MANIFEST = ".pi/claw.jsonc";
const LONG = "x".repeat(3000);

/** Runs a command that can make no file larger than 1 kB. */
const limited = (fleet: Fleet, args: string[], redirection = "") =>
  fleet.exec("bash", ["-c", `ulimit -f 1; exec "$@" ${redirection}`, "bash", userNode, builtCli, ...args]).result;

const refusal = (name: string) => ({
  code: 1,
  stderr: expect.stringMatching(new RegExp(`^Can't write to .*${name}: the limit on a file's size is reached`)),
});

const source = (apiKey: string) =>
  JSON.stringify({ agents: { defaults: { model: "openai/gpt-4o" } }, providers: { openai: { api_key: apiKey } } });
const IMPORT = ["config", "import", "old.json"];
const manifest = `// ${LONG}\n{ "clawas": { "workers": [] } }`;
const ledger = { ".pi/.orchestrator/.gitignore": "*\n", ".pi/.orchestrator/made.jsonl": LONG };

test.each([
  ["init", ["init"], {}, "claw.jsonc"],
  ["init, at the manifest", ["init"], { ".pi/claw.schema.json": "{}" }, "claw.jsonc"],
  ["init, at .gitignore", ["init"], { ".pi/.gitignore": `${"#".repeat(1020)}\n` }, ".gitignore"],
  ["config set", ["config", "set", "agents.defaults.maxTokens", "9000"], { [MANIFEST]: manifest }, "claw.jsonc"],
  ["worker add", ["worker", "add", "coder"], { [MANIFEST]: manifest }, "claw.jsonc"],
  ["a first import", IMPORT, { "old.json": source("sk-short") }, "claw.jsonc"],
  ["a first import, at claw.env", IMPORT, { "old.json": source(LONG) }, "claw.env"],
  [
    "an import",
    IMPORT,
    {
      "old.json": source("sk-short"),
      [MANIFEST]: manifest,
      ".pi/claw.env": "MINE=1\n",
      ".pi/.gitignore": "claw.env\n",
    },
    "claw.jsonc",
  ],
  [
    "an import, at the list of what we made",
    IMPORT,
    { "old.json": source("sk-short"), ".pi/claw.schema.json": "{}", ...ledger },
    "made.jsonl",
  ],
])("%s: a failed write is named, changes no file, and works the next time", async (_, args, files, name) => {
  const fleet = await prepareFleet();
  for (const [path, text] of Object.entries(files)) fleet.write(path, text);
  const contents = () => Object.entries(filesIn(fleet.root)).filter(([path]) => !path.includes(".orchestrator"));
  const before = contents();
  expect(await limited(fleet, args)).toMatchObject(refusal(name));
  expect(contents()).toEqual(before);
  await fleet.ok(...args);
  await fleet.ok("config", "show");
});

test.runIf(process.platform === "linux")("a service's unit stays whole if the new one can't be written", async () => {
  const fleet = await prepareFleet({ workers: ["coder"] });
  // No test may reach a real service manager.
  chmodSync(fleet.write(join(fleet.home, "bin/systemctl"), "#!/bin/sh\n"), 0o755);
  fleet.env.PATH = `${fleet.home}/bin:${fleet.env.PATH}`;
  const { file } = await fleet.json("service", "install");
  const before = readFileSync(file, "utf8");
  fleet.env.CODEX_HOME = `/${LONG}`;
  expect(await limited(fleet, ["service", "install"])).toMatchObject(refusal(".service"));
  expect(readFileSync(file, "utf8")).toBe(before);
  expect(readdirSync(join(file, ".."))).toHaveLength(1);
});

test("output that is cut short on its way into a file is a failure", async () => {
  const fleet = await prepareFleet({ workers: ["coder"] });
  expect(await limited(fleet, ["config", "show", "--json"], "> shown")).toMatchObject(refusal("standard output"));
});
