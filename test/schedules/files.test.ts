import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { reportFor } from "../../src/policy/reports.ts";
import { MOST_FILE_SCHEDULES, MOST_RUNS_AN_HOUR } from "../../src/policy/schedule.ts";
import { HOUR, MINUTE } from "../../src/policy/timing.ts";
import { job, jobs, pulse, World } from "./world.ts";

// Pulses are in the machine's zone.
process.env.TZ = "Europe/Berlin";

const hourly = { kind: "every", everyMs: HOUR };
const oneWorker = (rest: object = {}) => new World({ workers: ["a"], ...rest });

describe("HEARTBEAT.md", () => {
  test.each([
    "",
    "# Tasks\n\n<!-- such as\nthis -->\n- [ ]\n- [x] done\n---\n",
    "# Heartbeat\n- An example\n\nAdd your heartbeat tasks below this line:\n\n## Later\n",
    "Add your tasks below\u00a0this\u00a0line:\r\n",
  ])("without a task it posts nothing: %j", (text) => {
    const world = oneWorker();
    world.write("a/HEARTBEAT.md", text);
    expect(world.pass(2 * HOUR, 10 * MINUTE)).toEqual([]);
    expect(world.list()).toMatchObject([{ when: "every 30m (no task)", next: null, problem: null }]);
  });

  test("runs when a task appears, then each interval with the text of that moment, in the same conversation", () => {
    const world = oneWorker({ heartbeat: { interval: 1 } });
    expect(world.sweep()).toEqual([]);
    world.write("a/HEARTBEAT.md", "- check the mail");
    expect(world.sweep()).toMatchObject([{ fresh: 0, text: expect.stringContaining("- check the mail") }]);
    world.finish();
    world.restart();
    expect(world.jump(5 * MINUTE - 1)).toEqual([]);
    world.write("a/HEARTBEAT.md", "- water the plants");
    expect(world.jump(1)[0]?.text).toContain("water the plants");
  });

  test("deleting it and writing it again brings no run forward", () => {
    const world = oneWorker();
    const file = world.write("a/HEARTBEAT.md", "task");
    world.finish(world.sweep());
    rmSync(file);
    world.sweep();
    world.write("a/HEARTBEAT.md", "task");
    expect(world.sweep()).toEqual([]);
    expect(world.jump(30 * MINUTE)).toHaveLength(1);
  });

  test("is left alone if heartbeats are off or the lane was not started, and runs once for a shared folder", () => {
    const recipients = (spec: object) => {
      const world = oneWorker(spec);
      world.write("a/HEARTBEAT.md", "task");
      return world.sweep().map(({ recipient }) => recipient);
    };
    expect(recipients({ heartbeat: { enabled: false } })).toEqual([]);
    expect(recipients({ workers: [{ id: "a", autostart: false }] })).toEqual([]);
    expect(recipients({ workers: ["a", { id: "b", cwd: "a" }] })).toEqual(["a"]);
  });

  test("HEARTBEAT_OK is no report, unless there is news beside it", () => {
    const report = (reply: string) => reportFor("auto", { reply, toolsUsed: [] }, undefined);
    expect(["HEARTBEAT_OK", "**HEARTBEAT_OK**.\n", "`HEARTBEAT_OK`"].flatMap((reply) => report(reply) ?? [])).toEqual(
      [],
    );
    expect(report("The disk is full. HEARTBEAT_OK")).toContain("disk");
  });
});

describe("cron/jobs.json", () => {
  test("runs the prompts of sound jobs, says what is wrong with the others, and leaves the file as it is", () => {
    const world = oneWorker();
    const text = jobs(
      job("every", hourly),
      job("cron", { kind: "cron", expr: "30 21 * * *", tz: "Asia/Tokyo" }),
      { ...job("at", { kind: "at", atMs: world.now + 10 * MINUTE }), deleteAfterRun: true },
      { ...job("off", hourly), enabled: false },
      job("command", hourly, { command: "touch ran" }),
      job("fast", { kind: "every", everyMs: 1000 }),
      job("seconds", { kind: "cron", expr: "* * * * * *" }),
      job("odd", { kind: "every" }),
      job("every", hourly),
    );
    const file = world.write("a/cron/jobs.json", text);
    world.jump(0);
    expect(world.pass(HOUR, 10 * MINUTE)).toEqual(["01-07T12:10", "01-07T12:30", "01-07T13:00"]);
    expect(world.messages().map(({ text }) => text.split("\n").at(-1))).toEqual(["do at", "do cron", "do every"]);
    expect(world.list().flatMap(({ id, problem }) => (problem ? `${id} ${problem}` : []))).toEqual([
      expect.stringMatching(/^a:cron\/command .*commands are never run/),
      expect.stringMatching(/^a:cron\/fast .*once a minute/),
      expect.stringMatching(/^a:cron\/seconds .*once a minute/),
      expect.stringMatching(/^a:cron\/odd schedule.everyMs/),
      expect.stringMatching(/^a:cron\/#9 An earlier job has its id/),
    ]);
    expect(readFileSync(file, "utf8")).toBe(text);
  });

  test("a job with an id that can't be typed runs under its position", () => {
    const world = oneWorker();
    world.write("a/cron/jobs.json", jobs(job("\ud800", hourly), job("two\nlines", hourly)));
    expect(world.list().map(({ id }) => id)).toEqual(["a:cron/#1", "a:cron/#2"]);
    expect(world.jump(HOUR)).toHaveLength(2);
  });

  test("a job keeps its slot while the file is broken", () => {
    const world = oneWorker();
    world.write("a/cron/jobs.json", jobs(job("j", hourly)));
    world.jump(0);
    world.write("a/cron/jobs.json", '{ "jobs": [');
    expect(world.jump(HOUR)).toEqual([]);
    expect(world.list()).toMatchObject([{ id: "a:cron/jobs.json", problem: expect.stringContaining("not JSON") }]);
    world.write("a/cron/jobs.json", jobs(job("j", hourly)));
    expect(world.sweep()).toHaveLength(1);
  });

  test("new jobs in every save get no more than the hourly allowance", () => {
    const world = oneWorker();
    const round = (name: number) => {
      const soon = { kind: "at", atMs: world.now + 1000 };
      world.write("a/cron/jobs.json", jobs(...Array.from({ length: 60 }, (_, index) => job(`${name}-${index}`, soon))));
      world.sweep();
      return world.jump(1000).length;
    };
    const rest = MOST_RUNS_AN_HOUR - 2 * MOST_FILE_SCHEDULES;
    expect([1, 2, 3, 4].map(round)).toEqual([MOST_FILE_SCHEDULES, MOST_FILE_SCHEDULES, rest, 0]);
    expect(world.list()[0]?.problem).toContain("runs for this hour");
    expect(world.jump(HOUR)).toHaveLength(MOST_FILE_SCHEDULES);
  });
});

describe("pulses", () => {
  test.each([
    ["schedule: every 90 minutes", "2030-01-07T13:30"],
    ["schedule: 'daily 9:05' # early", "2030-01-08T08:05"],
    ["Schedule: Weekly Sun 18:00", "2030-01-13T17:00"],
    ["schedule: at 2030-02-01 10:00", "2030-02-01T09:00"],
    ["schedule: daily 23:00\nquietHours: 22:00-08:00", "2030-01-08T07:00"],
    ["schedule: manual", undefined],
    ["schedule: every 1h\nenabled: false", undefined],
  ])("%j is first due at %s, and not on first sight", (frontMatter, next) => {
    const world = oneWorker();
    const text = pulse(`title: Inbox: triage\n${frontMatter}`);
    world.write("a/pulses/inbox/PULSE.md", `\ufeff${text.replaceAll("\n", "\r\n")}`);
    world.write("a/pulses/AGENTS.md", "Not a pulse.");
    expect(world.sweep()).toEqual([]);
    expect(world.list()).toMatchObject([
      {
        id: "a:inbox",
        title: "Inbox: triage",
        prompt: "Look around.",
        next: next ? `${next}:00.000Z` : null,
        problem: null,
      },
    ]);
  });

  test.each([
    ["Just text.", "front matter"],
    [pulse("title: T"), "schedule is missing"],
    [pulse("schedule: daily 25:00"), "daily 09:00"],
    [pulse("schedule: every 5s"), "once a minute"],
    [pulse("schedule: manual\nquietHours: nights"), "22:00-08:00"],
    [pulse("schedule: manual\nenabled: perhaps"), "true or false"],
    [pulse("schedule: manual", ""), "no job"],
  ])("%j is listed with its problem", (text, problem) => {
    const world = oneWorker();
    world.write("a/pulses/p/PULSE.md", text);
    expect(world.list()).toMatchObject([{ file: "pulses/p/PULSE.md", problem: expect.stringContaining(problem) }]);
  });

  test("quiet hours hold runs back, and one follows at their end", () => {
    const world = oneWorker();
    world.write("a/pulses/p/PULSE.md", pulse("schedule: every 3h\nquietHours: 22:00-08:00"));
    world.jump(0);
    expect(world.pass(21 * HOUR, 30 * MINUTE)).toEqual(["01-07T15:00", "01-07T18:00", "01-08T07:00", "01-08T09:00"]);
  });

  test("those of the root go to the main mailbox, one at a time, unless a worker works there", () => {
    const world = oneWorker();
    world.write("pulses/p/PULSE.md", pulse("schedule: every 1h"));
    world.jump(0);
    expect(world.pass(3 * HOUR, HOUR)).toEqual([]);
    const reports = () => world.store.reports.page({}).items;
    expect(reports()).toMatchObject([{ from: "schedule", text: expect.stringContaining("Look around.") }]);
    world.store.reports.markReadThrough(1);
    world.jump(HOUR);
    expect(reports()).toHaveLength(2);
    world.restart({ workers: [{ id: "a", cwd: "." }] });
    world.jump(0);
    expect(world.jump(HOUR)).toMatchObject([{ recipient: "a" }]);
    expect(world.list().map(({ id }) => id)).toEqual(["a:p"]);
  });
});

describe("reading", () => {
  test("a symlink fetches only what the worker may read", () => {
    const linkedTo = (target: string, own: object = {}) => {
      const world = oneWorker({ workers: [{ id: "a", ...own }] });
      mkdirSync(join(world.root, "a"), { recursive: true });
      symlinkSync(world.write(target, "canary"), join(world.root, "a/HEARTBEAT.md"));
      return JSON.stringify([world.sweep(), world.list()]);
    };
    expect(linkedTo("a/notes.md")).toContain("canary");
    expect(linkedTo("shared/notes.md", { allowPaths: ["shared"] })).toContain("canary");
    for (const refused of [
      linkedTo("shared/notes.md"),
      linkedTo("a/private/notes.md", { blockPaths: ["a/private"] }),
      linkedTo(".pi/claw.env", { allowReadOutsideWorkspace: true }),
    ]) {
      expect(refused).toContain("Refused to read");
      expect(refused).not.toContain("canary");
    }
  });

  test("a FIFO, a huge file and a linked folder are problems, and stop nothing else", () => {
    const world = oneWorker({ workers: [{ id: "a", schedules: [{ every: "1h", prompt: "go" }] }] });
    world.write("a/cron/jobs.json", Buffer.alloc(1024 * 1024, " "));
    execFileSync("mkfifo", [join(world.root, "a/HEARTBEAT.md")]);
    world.write("b/pulses/p/PULSE.md", pulse("schedule: every 1h"));
    symlinkSync("../b/pulses", join(world.root, "a/pulses"));
    world.jump(0);
    expect(world.jump(HOUR)).toMatchObject([{ text: "go" }]);
    expect(world.list().map(({ problem }) => problem)).toEqual([
      null,
      "It is not a regular file.",
      "It is larger than 512 KiB.",
      expect.stringContaining("outside the workspace"),
    ]);
  });

  test("a file that is deleted or disabled just before it is due does not run", () => {
    const world = oneWorker();
    const gone = world.write("a/pulses/gone/PULSE.md", pulse("schedule: every 1h"));
    const off = world.write("a/pulses/off/PULSE.md", pulse("schedule: every 1h"));
    world.jump(0);
    rmSync(gone);
    writeFileSync(off, pulse("schedule: every 1h\nenabled: no"));
    expect(world.jump(HOUR)).toEqual([]);
  });

  test("with 200 workers and nothing due, ticks leave the database alone", () => {
    const schedules = [{ every: "1h", prompt: "go" }];
    const world = new World({ workers: Array.from({ length: 200 }, (_, index) => ({ id: `w${index}`, schedules })) });
    world.jump(0);
    const spies = (["write", "all", "get"] as const).map((method) => vi.spyOn(world.store.db, method));
    for (let tick = 0; tick < 20; tick++) world.scheduler.tick();
    for (const spy of spies) expect(spy).not.toHaveBeenCalled();
    expect(world.jump(HOUR)).toHaveLength(200);
  });
});
