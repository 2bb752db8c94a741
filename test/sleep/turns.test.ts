import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { TURN_MS } from "../../src/supervisor/lanes/sleep.ts";
import { SimulatedWorld, WORKERS } from "../proof/simulated-world.ts";

function cappedWorld() {
  const folder = mkdtempSync(join(tmpdir(), "orchestrator-turns-"));
  const world = new SimulatedWorld(join(folder, "store.db"));
  onTestFinished(() => {
    world.close();
    rmSync(folder, { recursive: true });
  });
  const step = () => {
    for (const id of WORKERS) {
      world.processes.get(id)?.read();
      world.tend(id);
      world.speak(id);
      world.commit();
      world.processes.get(id)?.finishTurn();
    }
  };
  const send = (recipient) => world.fleet.mail.post({ kind: "request", sender: "human", recipient, text: "work" });
  world.fleet.start("north");
  for (let round = 0; round < 5; round++) step();
  world.usualCap = 1;
  return { world, step, send, count: (id, state) => world.fleet.store.messages.count(id, state) };
}

test("a lane with an endless queue makes way after its turn, and then goes on", () => {
  const { world, step, send, count } = cappedWorld();
  for (let message = 0; message < 60; message++) send("north");
  world.fleet.sleep.tick();
  for (let round = 0; round < 5; round++) step();
  send("east");
  for (let round = 0; round < 20; round++) step();
  expect(count("east", "done")).toBe(0);

  world.time += TURN_MS;
  for (let round = 0; round < 20; round++) step();
  expect(count("east", "done")).toBe(1);
  expect(count("north", "queued")).toBeGreaterThan(0);
  for (let round = 0; round < 300; round++) step();
  expect(count("north", "done")).toBe(60);
});

test.each([0, 1, 2, 3])("a message that arrives %i steps into falling asleep is answered once", (steps) => {
  const { world, step, send, count } = cappedWorld();
  world.time += 3_600_000;
  world.fleet.sleep.tick();
  for (let round = 0; round < steps; round++) step();
  send("north");
  for (let round = 0; round < 20; round++) step();
  expect([count("north", "done"), world.entries.length]).toEqual([1, 1]);
});

const YEAR = 365 * 86_400_000;

test.each(["went idle", "refused to sleep"])("a lane that %s while the clock was a year ahead still sleeps", (what) => {
  const { world, step, send } = cappedWorld();
  const { sleep } = world.fleet;
  world.time += YEAR;
  if (what === "went idle") send("north");
  else sleep.dozed("north", false);
  for (let round = 0; round < 20; round++) step();
  world.time -= YEAR;
  for (const ms of [1000, 3_600_000]) {
    world.time += ms;
    sleep.tick();
    expect(world.fleet.standing("north").since).toBeLessThanOrEqual(world.time);
    for (let round = 0; round < 5; round++) step();
  }
  expect(world.fleet.standing("north").state).toBe("sleeping");
});

test("a lane that began to wait for a place while the clock was a year ahead gets its turn", () => {
  const { world, step, send, count } = cappedWorld();
  for (let message = 0; message < 60; message++) send("north");
  world.time += YEAR;
  send("east");
  world.time -= YEAR;
  world.fleet.sleep.tick();
  world.time += TURN_MS;
  for (let round = 0; round < 20; round++) step();
  expect(count("east", "done")).toBe(1);
});
