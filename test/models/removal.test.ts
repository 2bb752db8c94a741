import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, inTerminal, promptsIn, requestFor } from "../fleet/helpers.ts";
import { prepareFleet, startFleet } from "../rig/index.ts";
import { askWith } from "./helpers.ts";

const everything = ({ root }) => readdirSync(root, { recursive: true }).sort();
const filesOf = (fleet) => everything(fleet).filter((name) => statSync(join(fleet.root, name)).isFile());

const OWN = [
  ".pi/clawas/lanes/coder/notes.md",
  ".pi/clawas/lanes/coder/sessions/mine.jsonl",
  ".pi/clawas/notes.md",
  "coder/work.txt",
];

test("wipe forgets one worker or everything, asks first, and keeps the manifest and a person's files", async () => {
  const fleet = await startFleet({ workers: ["coder", "other"] });
  await askWith(fleet, "coder", "a secret", { files: [fleet.write("sent.txt", "attached")] });
  await ask(fleet, "other", "kept");
  for (const path of OWN) fleet.write(path, "mine");
  const manifest = readFileSync(join(fleet.root, ".pi/claw.jsonc"), "utf8");
  const { tokensToday } = await fleet.worker("coder");

  const before = filesOf(fleet);
  for (const args of [["wipe"], ["wipe", "coder"], ["clean", "--full"]]) {
    const result = await fleet.run(args);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(/sessions: 1 conversation.*--yes/s) });
  }
  for (const args of [
    ["wipe", "nobody", "--yes"],
    ["clean", "--yes"],
  ])
    expect((await fleet.run(args)).code).toBe(2);
  const terminal = await inTerminal(fleet, ["wipe"]);
  await terminal.until("Go ahead?");
  await terminal.press("Enter");
  await terminal.until(/Nothing was deleted.*exit 1/s);
  await terminal.close();
  expect(filesOf(fleet)).toEqual(before);

  await fleet.ok("wipe", "coder", "--yes");
  expect((await fleet.json("queue", "--all")).map(({ text }) => text)).toEqual(["kept"]);
  expect(JSON.stringify([await fleet.events(), await fleet.json("reports")])).not.toContain("a secret");
  expect(filesOf(fleet).filter((name) => name.endsWith("sent.txt"))).toEqual(["sent.txt"]);
  expect((await fleet.worker("coder")).tokensToday).toBe(tokensToday);
  expect(promptsIn(await requestFor(fleet, "coder", "anew"))).toEqual(["anew"]);
  expect(promptsIn(await requestFor(fleet, "other", "still"))).toEqual(["kept", "still"]);

  await fleet.ok("wipe", "--yes");
  expect(fleet.processes()).toEqual([]);
  const left = filesOf(fleet).filter((name) => !name.startsWith(".pi/.orchestrator/") && !name.endsWith(".gitignore"));
  const freshCopy = expect.stringMatching(/^\.pi\/clawas\/copies\/1-/);
  expect(left).toEqual([".pi/claw.jsonc", freshCopy, ...[...OWN, ".pi/clawas/state.db", "sent.txt"].sort()]);
  expect(readFileSync(join(fleet.root, ".pi/claw.jsonc"), "utf8")).toBe(manifest);

  // While the question is open, no supervisor is there to run a schedule or hear Discord.
  const asking = await inTerminal(fleet, ["wipe", "other"]);
  await asking.until("Go ahead?");
  expect((await fleet.run(["status"])).code).toBe(3);
  await asking.press("y", "Enter");
  await asking.until(/Wiped other.*exit 0/s);
  await asking.close();
  await fleet.ok("up", "other");
  expect(promptsIn(await requestFor(fleet, "other", "once more"))).toEqual(["once more"]);
});

test("running leaves a repository clean, and clean --full leaves it as it was before init", async () => {
  const fleet = await prepareFleet();
  await fleet.exec("git", ["init", "-q"]).ok();
  const before = everything(fleet);
  const changes = () => fleet.exec("git", ["status", "--porcelain", "--untracked-files=all"]).ok();
  await fleet.ok("init");
  const written = await changes();
  // Checked before any request: with no key to be found, init names the built-in model.
  expect((await fleet.json("up")).workers).toMatchObject([{ id: "coder", model: "demo/echo" }]);
  await ask(fleet, "coder", "hello");
  await fleet.ok("chat", "-m", "hello");
  expect(await changes()).toBe(written);

  const { stdout, stderr } = await fleet.run(["clean", "--full", "--yes"]);
  expect(stdout).toBe("Cleaned.\n");
  expect(stderr.match(/\S+(?=: 1 conversation)/g)).toEqual(
    ["coder", "main"].map((id) => `.pi/clawas/lanes/${id}/sessions`),
  );
  expect(everything(fleet)).toEqual(before);
  expect(fleet.processes()).toEqual([]);
});

test("clean --full keeps what a person wrote or edited, and says so", async () => {
  const fleet = await prepareFleet();
  await fleet.ok("init", "--template", "team");
  await fleet.ok("config", "set", "agents.defaults.maxTokens", "100");
  await fleet.ok("up", "lead", "reviewer");
  const own = [...OWN, "clawas/lead/AGENTS.md", ".pi/claw.env"];
  for (const path of own) fleet.write(path, "# mine");

  expect(await fleet.ok("clean", "--full", "--yes")).toMatch(/Kept \.pi\/claw\.jsonc.*Kept clawas\/lead/s);
  const ignoreFiles = [".pi/.gitignore", ".pi/clawas/.gitignore"];
  expect(filesOf(fleet)).toEqual([...own, ...ignoreFiles, ".pi/claw.jsonc", ".pi/claw.schema.json"].sort());
  expect(readdirSync(join(fleet.root, "clawas"))).toEqual(["lead"]);
});
