import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prepareFleet, startFleet } from "../rig/index.ts";
import {
  alive,
  ask,
  delivered,
  kill,
  lastRequest,
  pids,
  prompts,
  replyTo,
  send,
  startTurn,
  supervisorPid,
  untilReplaced,
} from "./helpers.ts";

const MANIFEST = ".pi/claw.jsonc";

const readManifest = (fleet) => readFileSync(join(fleet.root, MANIFEST), "utf8");

/** Resolves when the supervisor has read what `save` wrote. */
async function saved(fleet, save, outcome = /^applied/) {
  const before = await fleet.cursor();
  save();
  await fleet.event(({ type, detail }) => type === "manifest" && outcome.test(detail), before);
}

test("a new worker starts and joins the roster, and no other lane is touched", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const { coder } = await pids(fleet);

  fleet.writeManifest({
    workers: [{ id: "tester", description: "runs the suite" }, "coder", { id: "manual", autostart: false }],
  });

  await fleet.until("tester", "idle");
  await ask(fleet, "coder", "hello");
  expect(lastRequest(fleet).system).toContain("runs the suite");
  expect(await pids(fleet)).toMatchObject({ coder, manual: null });
});

test("saves by rename are seen each time", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const manifest = JSON.parse(readManifest(fleet));
  const path = join(fleet.root, MANIFEST);
  const saves = {
    over: (text) => renameSync(fleet.write(`${MANIFEST}.tmp`, text), path),
    aside(text) {
      renameSync(path, `${path}~`);
      fleet.write(MANIFEST, text);
      rmSync(`${path}~`);
    },
  };
  const { coder } = await pids(fleet);

  for (const [round, save] of [saves.over, saves.aside, saves.over, saves.aside].entries()) {
    manifest.clawas.workers[0].title = `Title ${round}`;
    save(JSON.stringify(manifest));
    expect(await fleet.until("coder", ({ title }) => title === `Title ${round}`)).toMatchObject({ pid: coder });
  }
});

test.each([
  ["removed", []],
  ["disabled", [{ id: "coder", enabled: false }]],
])("a %s worker stops, and takes up its turn and its queue when it is back", async (_, instead) => {
  const fleet = await startFleet({ workers: ["coder", "other"] });
  const before = await pids(fleet);
  await startTurn(fleet, "coder");
  const next = await send(fleet, "coder", "next");

  fleet.writeManifest({ workers: [...instead, "other"] });

  // The turn that was cut off waits too.
  expect(await fleet.until("coder", "disabled")).toMatchObject({ pid: null, queued: 2 });
  expect(alive(before.coder)).toBe(false);
  expect((await fleet.run(["send", "coder", "refused"])).code).toBe(2);

  fleet.writeManifest({ workers: ["coder", "other"] });
  expect(await replyTo(fleet, next)).toBe("re: next");
  expect(delivered(fleet, "coder")).toEqual([["the long task", "next"]]);
  expect((await pids(fleet)).other).toBe(before.other);
});

test("a changed worker takes the change after its turn, in the same conversation", async () => {
  const fleet = await startFleet({ workers: ["coder", "other"] });
  const before = await pids(fleet);
  const { id, finish } = await startTurn(fleet, "coder");
  const next = await send(fleet, "coder", "next");

  fleet.writeManifest({ workers: [{ id: "coder", model: "local/better" }, "other"] });

  expect(await fleet.until("coder", ({ reason }) => reason?.includes("after this turn"))).toMatchObject({
    state: "working",
    pid: before.coder,
  });
  finish();
  expect(await replyTo(fleet, id)).toBe("finished");
  await replyTo(fleet, next);
  expect(fleet.server.requests.map(({ model }) => model)).toEqual(["m", "better"]);
  expect(prompts(lastRequest(fleet))).toEqual(["the long task", "next"]);
  expect((await fleet.status()).workers).toMatchObject([{ restarts: 0 }, { pid: before.other }]);
});

test("a save that changes only comments and layout restarts nothing, and starts no lane that was stopped", async () => {
  const fleet = await startFleet({ workers: ["coder", "stopped"] });
  await fleet.ok("down", "stopped");
  const before = await pids(fleet);

  await saved(fleet, () => fleet.write(MANIFEST, `// A note.\n${JSON.stringify(JSON.parse(readManifest(fleet)))}`));

  await ask(fleet, "coder", "hello");
  expect(await pids(fleet)).toEqual(before);
});

test("a broken save leaves the fleet as it is, across a new supervisor too, and status shows the error", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const [before, good] = [await pids(fleet), readManifest(fleet)];
  const broken = [
    [() => fleet.write(MANIFEST, good.slice(0, 60)), /claw\.jsonc:\d+:\d+/],
    [() => rmSync(join(fleet.root, MANIFEST)), /claw\.jsonc/],
    [() => fleet.write(MANIFEST, ""), /claw\.jsonc/],
    [() => fleet.writeManifest({ workers: [{ id: "coder", modle: "x" }] }), /claw\.jsonc:\d+:\d+.*modle/],
  ];
  for (const [save, error] of broken) {
    await saved(fleet, save, /./);
    expect(await fleet.ok("status")).toMatch(error);
    expect(await pids(fleet)).toEqual(before);
  }

  await kill(await supervisorPid(fleet));
  expect((await fleet.status()).manifestError).toContain("modle");
  await fleet.ok("restart", "--supervisor");
  expect((await fleet.status()).manifestError).toContain("modle");
  expect(await fleet.run(["up"])).toMatchObject({ code: 2, stderr: expect.stringContaining("modle") });
  expect(await ask(fleet, "coder", "hello")).toBe("re: hello");

  fleet.write(MANIFEST, good);
  await fleet.untilStatus(({ manifestError }) => manifestError === null);
  expect(await pids(fleet)).toEqual(before);
});

test("a key in claw.env reloads for the lanes that use it, and one that was missing starts its lane", async () => {
  const fleet = await prepareFleet(({ apiBase }) => ({
    providers: Object.fromEntries(
      ["first", "second"].map((name) => [name, { apiBase, apiKey: `\${${name.toUpperCase()}_KEY}` }]),
    ),
    workers: [{ id: "a", model: "first/m" }, { id: "b", model: "second/m" }, "other"],
  }));
  fleet.write(".pi/claw.env", "FIRST_KEY=old-key\n");
  expect((await fleet.run(["up"])).code).toBe(1);
  expect(await fleet.worker("b")).toMatchObject({ state: "failed", reason: expect.stringContaining("SECOND_KEY") });
  const before = await pids(fleet);
  await ask(fleet, "a", "hello");

  fleet.write(".pi/claw.env", "FIRST_KEY=new-key\nSECOND_KEY=second-key\n");

  await untilReplaced(fleet, "a", before.a);
  await ask(fleet, "a", "hello");
  await ask(fleet, "b", "hello");
  expect(fleet.server.requests.map(({ key }) => key)).toEqual(["old-key", "new-key", "second-key"]);
  expect((await pids(fleet)).other).toBe(before.other);
});

test("controlPlaneDir changes only after down, and the queue and conversation move with it", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const before = await pids(fleet);

  await saved(fleet, () => fleet.writeManifest({ workers: ["coder"], clawa: { controlPlaneDir: "moved" } }));
  await kill(await supervisorPid(fleet));

  expect(await fleet.ok("status")).toMatch(/controlPlaneDir.*orchestrator down/);
  await ask(fleet, "coder", "before");
  expect(await pids(fleet)).toEqual(before);
  expect(existsSync(join(fleet.root, ".pi/moved"))).toBe(false);

  await fleet.ok("down", "coder");
  const queued = await send(fleet, "coder", "after");
  await fleet.ok("down");
  await fleet.ok("up");

  await replyTo(fleet, queued);
  expect(prompts(lastRequest(fleet))).toEqual(["before", "after"]);
  expect(existsSync(join(fleet.root, ".pi/moved/state.db"))).toBe(true);
  expect(existsSync(join(fleet.root, ".pi/clawas"))).toBe(false);
  expect((await fleet.status()).notices).toEqual([]);
});
