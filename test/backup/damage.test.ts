import { existsSync, readFileSync, renameSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { listCopies } from "../../src/maintenance/copies.ts";
import { ask, kill, lastRequest, prompts, supervisorPid } from "../recovery/helpers.ts";
import { startFleet } from "../rig/index.ts";
import { allMessages, stateOf, zeroPage } from "./helpers.ts";

const stateCheck = async (fleet) =>
  JSON.parse((await fleet.run(["doctor", "--json"])).stdout).checks.find(({ name }) => name === "state");

test("each kind of damage is named by doctor and by all that starts a fleet, and restore brings the last copy back", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const path = stateOf(fleet, "state.db");
  const content = () => (existsSync(path) ? readFileSync(path).toString("base64") : null);
  await ask(fleet, "coder", "alpha");
  expect(await stateCheck(fleet)).toMatchObject({ status: "ok" });
  await fleet.ok("down");

  for (const [fault, damage] of [
    ["is damaged", () => truncateSync(path, 8192)],
    ["is damaged", () => truncateSync(path, statSync(path).size - 100)],
    ["is damaged", () => zeroPage(path, "reports")],
    ["is empty", () => truncateSync(path)],
    ["is missing", () => rmSync(path)],
  ] as const) {
    damage();
    const before = content();
    const named = expect.stringMatching(`^${path} ${fault}.*orchestrator restore.*afresh`);
    expect(await stateCheck(fleet)).toMatchObject({ status: "fault", detail: named });
    for (const command of [["up"], ["run", "hello"], ["chat", "-m", "hello"], ["backup"]]) {
      expect(await fleet.run(command)).toMatchObject({ code: 1, stderr: named });
    }
    expect(content()).toBe(before);
    await fleet.ok("restore", "--yes");
  }

  await fleet.ok("up");
  expect(await allMessages(fleet)).toEqual(["alpha: done"]);
  await ask(fleet, "coder", "bravo");
  expect(prompts(lastRequest(fleet))).toEqual(["alpha", "bravo"]);

  await fleet.ok("down");
  truncateSync(path);
  rmSync(stateOf(fleet, "copies"), { recursive: true });
  expect(await fleet.run(["up"])).toMatchObject({ code: 1, stderr: expect.stringContaining("is empty") });
  renameSync(stateOf(fleet), join(fleet.home, "damaged"));
  await fleet.ok("up");
  expect(await allMessages(fleet)).toEqual([]);
});

test.each([
  ["runs", async () => {}],
  ["has died", (supervisor: number) => kill(supervisor)],
])("lanes outlive their database, and restore ends them while the supervisor %s", async (_, befall) => {
  const fleet = await startFleet({ workers: ["coder"] });
  await ask(fleet, "coder", "alpha");
  await fleet.ok("down");
  await fleet.ok("up");
  await ask(fleet, "coder", "bravo");
  const [{ tokensToday, pid }, supervisor] = [await fleet.worker("coder"), await supervisorPid(fleet)];

  zeroPage(stateOf(fleet, "state.db"), "messages");
  await befall(supervisor);
  await fleet.ok("restore", "--yes");

  expect(fleet.processes().map((found) => found.pid)).not.toContain(pid);
  await fleet.ok("up");
  expect(await allMessages(fleet)).toEqual(["alpha: done"]);
  expect(await fleet.worker("coder")).toMatchObject({ state: "idle", tokensToday });
});

test("a large database is checked behind the socket, status names its damage, and down keeps the good copy", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", autostart: false }] });
  const path = stateOf(fleet, "state.db");
  await fleet.ok("down");
  const copies = listCopies(stateOf(fleet));
  const db = new DatabaseSync(path);
  db.exec("CREATE TABLE ballast AS SELECT zeroblob(70e6)");
  db.close();
  zeroPage(path, "responses");

  await fleet.ok("up");

  await fleet.untilStatus(({ notices }) => notices.some((notice) => /is damaged.*restore/.test(notice)));
  await fleet.ok("down");
  expect(listCopies(stateOf(fleet))).toEqual(copies);
});

test("wiping a worker or purging a memory takes no copy of a damaged database with it", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", autostart: false }] });
  const { id } = await fleet.client.call("memory.add", { text: "a kept text" });
  await fleet.ok("down");
  await fleet.ok("up");
  const copies = listCopies(stateOf(fleet));
  zeroPage(stateOf(fleet, "state.db"), "discord_outbox");

  for (const command of [
    ["memory", "forget", "--purge", id],
    ["wipe", "coder", "--yes"],
  ]) {
    const result = await fleet.run(command);
    expect(listCopies(stateOf(fleet))).toEqual(copies);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/Nothing was deleted.*damaged.*restore/) });
  }
  await fleet.ok("restore", "--yes");
  expect(await fleet.json("memory", "list")).toMatchObject([{ id }]);
});

test("a lane goes on with a conversation that it began after the copy was made", async () => {
  const fleet = await startFleet({ workers: ["renewed", { id: "late", autostart: false }] });
  await ask(fleet, "renewed", "alpha");
  await fleet.ok("down");
  await fleet.ok("up");
  for (const id of ["renewed", "late"]) await fleet.ok("send", id, "bravo", "--fresh", "--wait");

  await fleet.ok("restore", "--yes");

  for (const id of ["renewed", "late"]) {
    await ask(fleet, id, "charlie");
    expect(prompts(lastRequest(fleet))).toEqual(["bravo", "charlie"]);
  }
});
