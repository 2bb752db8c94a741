import assert from "node:assert/strict";
import fc from "fast-check";
import { test } from "vitest";
import {
  type Fault,
  type LaneEvent,
  NEW_LANE,
  RESTART_POLICY,
  step,
  type Wanted,
} from "../../src/supervisor/lanes/machine.ts";

const SETTINGS = { seed: 1, numRuns: 2000 };
const { pausesMs, stableMs } = RESTART_POLICY;

/** The machine with its own account of what runs and what was asked for, which is checked at every step. */
class Driver {
  lane = NEW_LANE;
  now = 0;
  busy = false;
  wanted: Wanted = "onDemand";
  config: string | null = null;
  running: { launch: number; config: string | null; ending: boolean } | undefined;
  launches = 0;

  get shouldRun(): boolean {
    return this.wanted === "up" && this.config !== null;
  }

  apply(event: LaneEvent): void {
    if (event.type === "wanted") this.wanted = event.wanted;
    if (event.type === "restart") this.wanted = "up";
    if (event.type === "configured") this.config = event.config;
    if (event.type === "exited" && event.launch === this.running?.launch) this.running = undefined;
    const [lane, effects] = step(this.lane, event, this);
    // A supervisor that takes over reads it back from JSON.
    this.lane = JSON.parse(JSON.stringify(lane));
    for (const effect of effects) {
      if (effect.type === "launch") {
        assert.equal(this.running, undefined, "two processes at once");
        assert.ok(this.shouldRun, "a stopped lane was started");
        assert.equal(effect.launch, ++this.launches, "a launch number was used again");
        this.running = { launch: effect.launch, config: this.config, ending: false };
      } else if (effect.type === "end") {
        assert.ok(this.running?.launch === effect.launch && !this.running.ending, "an end for no live process");
        const forced = event.type === "fault" || event.type === "restart" || !this.shouldRun;
        assert.ok(forced || !this.busy, "a turn was cut short for a change");
        this.running.ending = true;
      } else {
        assert.equal(this.running, undefined, "the pane of a live process was closed");
      }
    }
    assert.ok(this.shouldRun || !this.running || this.running.ending, "a stopped lane runs on");
  }

  wait(ms: number): void {
    this.now += ms;
    this.apply({ type: "look" });
  }

  /** Only a process that was told to end is ever reported gone. */
  exit(): void {
    if (this.running?.ending) this.apply({ type: "exited", launch: this.running.launch, how: "exit 1" });
  }

  crash(): void {
    this.apply({ type: "fault", launch: this.launches, fault: {} });
    this.exit();
  }

  /** From here on nothing goes wrong, and each pause runs out. */
  calm(): void {
    this.busy = false;
    for (let round = 0; round < 3; round++) {
      this.exit();
      this.wait(Math.max(...pausesMs));
      this.apply({ type: "ready", launch: this.launches, outdated: false });
    }
  }
}

type Move = (driver: Driver) => void;

/** Named, so that a counterexample can be read. */
const move = <Value>(name: string, values: fc.Arbitrary<Value>, act: (driver: Driver, value: Value) => void) =>
  values.map((value): Move => {
    const describe = () => `${name} ${JSON.stringify(value)}`;
    return Object.assign((driver: Driver) => act(driver, value), { [fc.toStringMethod]: describe });
  });

/** How many launches ago the process in question was started. */
const age = fc.constantFrom(0, 0, 0, 1);
const fault = fc.constantFrom<Fault>({}, { cause: "frozen" }, { kind: "hopeless" }, { kind: "blameless" });
const request = fc.constantFrom<LaneEvent>(
  ...[null, "a", "b"].map((config) => ({ type: "configured", config }) as const),
  ...(["up", "up", "onDemand", "down"] as const).map((wanted) => ({ type: "wanted", wanted }) as const),
  { type: "restart" },
  { type: "messageEnded" },
);

const history = fc.array(
  fc.oneof(
    move("ask", request, (driver, event) => driver.apply(event)),
    move("wait", fc.constantFrom(1, 250, 4000, stableMs), (driver, ms) => driver.wait(ms)),
    move("busy", fc.boolean(), (driver, busy) => Object.assign(driver, { busy }).wait(0)),
    move("spawned", age, (driver, age) =>
      driver.apply({ type: "spawned", launch: driver.launches - age, id: { pid: 2, started: "" }, pane: "%1" }),
    ),
    move("ready", fc.tuple(age, fc.boolean()), (driver, [age, outdated]) =>
      driver.apply({ type: "ready", launch: driver.launches - age, outdated }),
    ),
    move("fault", fc.tuple(age, fault), (driver, [age, fault]) =>
      driver.apply({ type: "fault", launch: driver.launches - age, fault }),
    ),
    move("exited", age, (driver, age) =>
      age === 0 ? driver.exit() : driver.apply({ type: "exited", launch: driver.launches - age, how: "late news" }),
    ),
  ),
  { maxLength: 80, size: "max" },
);

function afterAnyHistory(check: Move): void {
  const property = fc.property(history, (moves) => {
    const driver = new Driver();
    for (const act of moves) act(driver);
    check(driver);
  });
  fc.assert(property, SETTINGS);
}

test("a lane never has two processes, stays stopped, and converges to what is wanted", () => {
  afterAnyHistory((driver) => {
    driver.calm();
    const { lane, running, config } = driver;
    if (!driver.shouldRun) return assert.deepEqual([running, lane.process, lane.pane], [undefined, null, null]);
    if (lane.failed) return assert.ok(!running && lane.lastExit, "it has failed, but runs or gives no reason");
    assert.deepEqual(running, { launch: driver.launches, config, ending: false });
    assert.deepEqual([lane.process?.phase, lane.process?.outdated], ["ready", false]);
  });
});

test("a lane that crashed while the clock was a year ahead is started again", () => {
  const year = 365 * 86_400_000;
  afterAnyHistory((driver) => {
    driver.apply({ type: "configured", config: "c" });
    driver.apply({ type: "restart" });
    driver.exit();
    driver.wait(year);
    driver.crash();
    driver.crash();
    assert.equal(driver.running, undefined);
    driver.wait(1000 - year);
    assert.ok(driver.running, "it waits for a year");
  });
});

test("a crash loop keeps each pause and ends, until the person starts the lane again", () => {
  afterAnyHistory((driver) => {
    driver.apply({ type: "configured", config: "c" });
    driver.apply({ type: "restart" });
    driver.exit();
    for (const pause of pausesMs) {
      assert.ok(driver.running, "it was not started again after its pause");
      driver.crash();
      if (pause === 0) continue;
      driver.wait(pause - 1);
      assert.equal(driver.running, undefined, "it was started before its pause was over");
      driver.wait(1);
    }
    driver.crash();
    driver.wait(100 * stableMs);
    assert.deepEqual([driver.lane.failed, driver.running], [true, undefined]);
    driver.apply({ type: "wanted", wanted: "up" });
    assert.ok(driver.running, "a failed lane can't be started");
  });
});

test("crashes with a message ending or a stable run between them never fail a lane", () => {
  afterAnyHistory((driver) => {
    driver.apply({ type: "configured", config: "c" });
    driver.apply({ type: "restart" });
    driver.exit();
    for (const progress of [() => driver.apply({ type: "messageEnded" }), () => driver.wait(stableMs)]) {
      for (let crashes = 0; crashes <= pausesMs.length; crashes++) {
        progress();
        driver.crash();
        assert.ok(driver.running, "it was not started again at once");
      }
    }
  });
});
