import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inTerminal } from "../fleet/helpers.ts";
import { prepareFleet } from "../rig/index.ts";
import { repository } from "../worktrees/helpers.ts";
import { asUser } from "./helpers.ts";

const unsavedIn = (listing: string) => listing.match(/\S+(?=, which is in no commit)/g)?.sort();

test("each command that deletes a worktree names the files that git can't bring back, and needs no root", async () => {
  const ids = ["removed", "wiped", "cleaned"];
  const worktree = { copy: ["local.conf"], setup: "touch made" };
  const { fleet, git, sh } = await repository(
    { workers: ids.map((id) => ({ id, worktree, engine: "command", command: ["cat"] })) },
    { ".gitignore": "*.db\ncache/\n" },
  );
  fleet.write("local.conf", "mine");
  await asUser(fleet, "up").ok();
  for (const id of ids) await sh(id, "touch results.db; mkdir -p cache/x; touch cache/x/f; chmod 555 cache/x cache");
  await fleet.ok("memory", "add", "a fact");
  await fleet.ok("down");

  const commands = {
    removed: ["worker", "remove", "removed", "--force"],
    wiped: ["wipe", "wiped", "--force", "--yes"],
    cleaned: ["clean", "--full", "--yes"],
  };
  for (const id of ids) {
    const { code, stderr } = await asUser(fleet, ...commands[id]).result;
    expect(unsavedIn(stderr), stderr).toEqual(
      ["cache/", "local.conf", "made", "results.db"].map((name) => `${id}/${name}`),
    );
    expect([code, existsSync(join(fleet.root, id))], stderr).toEqual([0, false]);
    if (id === "cleaned") expect(stderr).toMatch(/today's spending too\n +1 memory.*: a fact/s);
  }
  expect([git("branch"), readdirSync(join(fleet.root, ".pi"))]).toEqual(["* main", ["claw.jsonc"]]);
});

test("a file that comes while the question is open is asked about too", async () => {
  const { fleet, read } = await repository(
    { workers: [{ id: "a", worktree: true, engine: "command", command: ["cat"] }] },
    { ".gitignore": "*.db\n" },
  );
  await fleet.ok("up");
  const terminal = await inTerminal(fleet, ["clean", "--full"], { rows: 60 });
  await terminal.until("Go ahead?");
  fleet.write("a/late.db", "mine");
  await terminal.press("y", "Enter");
  await terminal.until(/a\/late\.db.*Go ahead\?/s);
  await terminal.press("Enter");
  await terminal.until(/Nothing was deleted.*exit 1/s);
  expect([read("a/late.db"), existsSync(join(fleet.root, ".pi/clawas/state.db"))]).toEqual(["mine", true]);
});

test("an imported manifest goes with its keys, or stays with them and still works", async () => {
  const fleet = await prepareFleet();
  const source = {
    agents: { defaults: { model: "openai/m" } },
    providers: { openai: { apiKey: "the-key", apiBase: fleet.server.apiBase } },
  };
  const imported = () => fleet.ok("config", "import", fleet.write(`${fleet.home}/config.json`, JSON.stringify(source)));
  await imported();
  expect((await fleet.run(["clean", "--full", "--yes"])).stderr).toContain(".pi/claw.env");
  expect(readdirSync(fleet.root)).toEqual([]);

  await imported();
  await fleet.ok("config", "set", "agents.defaults.maxTokens", "100");
  expect(await fleet.ok("clean", "--full", "--yes")).toContain("Kept .pi/claw.env, which the manifest needs.");
  expect(readdirSync(join(fleet.root, ".pi"))).toEqual([".gitignore", "claw.env", "claw.jsonc", "claw.schema.json"]);
  await fleet.ok("chat", "-m", "hello");
  expect(fleet.server.requests.at(-1)?.key).toBe("the-key");
});
