import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { findProgram } from "../../src/sandbox/programs.ts";
import { ended, inTerminal, post, sharedFleet } from "../fleet/helpers.ts";
import { enter, timesRun } from "../models/helpers.ts";
import { killLane } from "../recovery/helpers.ts";
import { type Fleet, prepareFleet } from "../rig/index.ts";
import {
  contentOf,
  exists,
  expectRefused,
  expectUnseen,
  grep,
  program,
  read,
  SECRET,
  scriptCall,
  sh,
  use,
  write,
} from "./helpers.ts";

const fleet = await sharedFleet({
  agents: { defaults: { permissionMode: "default", workspace: "coder" } },
  workers: ["coder", { id: "brief", approvalTimeout: 1 }, { id: "bold", permissionMode: "bypassPermissions" }],
});
await fleet.ok("up");

const tally = (file) => sh(`echo ran >> ${file}`);

/** Starts a turn with this call, and returns once it waits for a person. */
async function pending(fleet: Fleet, call, worker = "coder") {
  scriptCall(fleet, call);
  const id = await post(fleet, worker, "go");
  const { reason } = await fleet.until(worker, "blocked");
  const [approval] = await fleet.json("approvals");
  return { id, reason, approval, outcome: () => ended(fleet, id) };
}

describe("permissionMode default", () => {
  test("a command waits, shows as the lane's reason, and runs once when approved", async () => {
    const { reason, approval, outcome } = await pending(fleet, tally("a"));
    expect(reason).toContain("echo ran >> a");
    expect(approval).toMatchObject({ worker: "coder", tool: "bash", summary: "echo ran >> a" });
    expect(timesRun(fleet, "coder/a")).toBe(0);
    await fleet.ok("approve", approval.id);
    expect((await outcome()).state).toBe("done");
    expect((await fleet.run(["approve", approval.id])).code).toBe(2);
    expect(timesRun(fleet, "coder/a")).toBe(1);
  });

  test("an edit waits too, and a denial names the setting and is in the logs", async () => {
    const { approval, outcome } = await pending(fleet, write("b"));
    await fleet.ok("deny", approval.id);
    expect((await outcome()).reply).toMatch(/denied.*permissionMode/);
    expect(await fleet.ok("logs", "coder")).toMatch(/refused.*denied.*write/);
    expect(exists(fleet, "coder/b")).toBe(false);
  });

  test("nobody is asked about reading, or about what a path rule refuses", async () => {
    expect(await use(fleet, "coder", read(fleet.write("coder/note", "text")))).toBe("text");
    await expectRefused(fleet, "coder", write("../planted"), "allowPaths");
  });

  test("an approved command is still confined", async () => {
    const { approval, outcome } = await pending(fleet, sh("touch ../planted"));
    await fleet.ok("approve", approval.id);
    expect((await outcome()).reply).toContain("allowPaths");
    expect(exists(fleet, "planted")).toBe(false);
  });

  test("neither a stray Enter nor mail answers it, and /deny does", async () => {
    const { approval, outcome } = await pending(fleet, tally("c"));
    await fleet.untilScreen("coder", "/approve");
    await fleet.press("coder", "Enter", "Enter");
    const mail = await post(fleet, "coder", "/approve");
    await enter(fleet, "coder", "/approve another");
    await fleet.untilScreen("coder", "Nothing like that waits");
    expect(await fleet.json("approvals")).toEqual([approval]);
    fleet.server.script = ({ last }) => last.text;
    await enter(fleet, "coder", `/deny ${approval.id}`);
    expect((await outcome()).reply).toContain("denied");
    await ended(fleet, mail);
    expect(timesRun(fleet, "coder/c")).toBe(0);
  });

  test("/approve in the pane runs it", async () => {
    const { outcome } = await pending(fleet, tally("d"));
    await fleet.type("coder", "/approve ");
    await fleet.press("coder", "Enter");
    await outcome();
    expect(timesRun(fleet, "coder/d")).toBe(1);
  });

  test("the person is shown the whole command, with no control code", async () => {
    const { approval, outcome } = await pending(fleet, sh(`: \x1b[2K\r${"x".repeat(600)}\necho the-end`));
    const shown = await fleet.ok("approvals");
    expect(shown).toContain("the-end");
    expect(shown + (await fleet.ok("status")) + (await fleet.ok("deny", approval.id))).not.toContain("\x1b");
    await outcome();
  });

  test("two calls in one response are approved one by one", async () => {
    fleet.server.script = ({ last }) => (last.text === "both" ? { tools: [tally("e"), tally("f")] } : "done");
    const id = await post(fleet, "coder", "both");
    for (const [file, verb] of [
      ["e", "approve"],
      ["f", "deny"],
    ]) {
      await fleet.until("coder", ({ reason }) => reason?.includes(`>> ${file}`));
      await fleet.ok(verb, (await fleet.json("approvals"))[0].id);
    }
    await ended(fleet, id);
    expect([timesRun(fleet, "coder/e"), timesRun(fleet, "coder/f")]).toEqual([1, 0]);
  });

  test("an approval survives a supervisor restart", async () => {
    const { approval, outcome } = await pending(fleet, tally("g"));
    await fleet.ok("restart", "--supervisor");
    expect(await fleet.json("approvals")).toEqual([approval]);
    expect((await fleet.worker("coder")).state).toBe("blocked");
    await fleet.ok("approve", approval.id);
    await outcome();
    expect(timesRun(fleet, "coder/g")).toBe(1);
  });

  test.each([
    ["an interrupt", () => fleet.ok("interrupt", "coder")],
    ["the lane's death", () => killLane(fleet, "coder")],
  ])("an approval is void after %s", async (_, act) => {
    const { approval, outcome } = await pending(fleet, tally("h"));
    await act();
    await outcome();
    expect(await fleet.json("approvals")).toEqual([]);
    expect((await fleet.run(["approve", approval.id])).code).toBe(2);
    expect(timesRun(fleet, "coder/h")).toBe(0);
  });

  test("approvalTimeout denies", async () => {
    await expectRefused(fleet, "brief", tally("i"), "approvalTimeout");
    expect(timesRun(fleet, "brief/i")).toBe(0);
  });

  test("chat -m in a pipe has nobody to ask, so the answer is no", async () => {
    scriptCall(fleet, tally("j"));
    expect(await fleet.ok("chat", "-m", "go")).toMatch(/nobody to ask.*permissionMode/);
    expect(timesRun(fleet, "coder/j")).toBe(0);
  });

  test.each([
    ["Enter", 0],
    ["y Enter", 1],
  ])("chat -m on a terminal asks there: after %s the command has run %i times", async (keys, times) => {
    scriptCall(fleet, tally("k"));
    const terminal = await inTerminal(fleet, ["chat", "-m", "go"]);
    await terminal.until(/echo ran >> k\s+Allow it/);
    await terminal.press(...keys.split(" "));
    await terminal.until("exit 0");
    expect(timesRun(fleet, "coder/k")).toBe(times);
  });

  test("chat -m on a terminal ends when its question is answered from elsewhere", async () => {
    scriptCall(fleet, tally("l"));
    const terminal = await inTerminal(fleet, ["chat", "-m", "go"]);
    await terminal.until("Allow it");
    await fleet.ok("approve", (await fleet.json("approvals"))[0].id);
    await terminal.until("exit 0");
    expect(timesRun(fleet, "coder/l")).toBe(1);
  });
});

test("bypassPermissions never asks, and lifts no path rule", async () => {
  await use(fleet, "bold", tally("a"));
  expect(timesRun(fleet, "bold/a")).toBe(1);
  await expectRefused(fleet, "bold", sh("touch ../planted"), "allowPaths");
});

describe("with no working sandbox", () => {
  test("that fails as on Ubuntu, commands ask or are refused, file rules hold, and a remedy needs no restart", async () => {
    const fleet = await prepareFleet({
      workers: [
        { id: "coder", blockPaths: ["coder/private"] },
        { id: "bold", permissionMode: "bypassPermissions" },
      ],
    });
    const standIn = program(fleet, "../bin/bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
    fleet.env.PATH = `${join(standIn, "..")}:${fleet.env.PATH}`;
    fleet.write("coder/private/secret.txt", SECRET);
    for (const command of ["up", "doctor"]) {
      const { stdout, stderr } = await fleet.run([command]);
      expect(stdout + stderr, command).toMatch(/uid map.*apparmor_restrict_unprivileged_userns/s);
    }

    await use(fleet, "coder", write("note", "a canary"));
    expect(await use(fleet, "coder", grep("."))).toBe("note:1: a canary");
    await expectRefused(fleet, "coder", read("private/secret.txt"), "blockPaths");
    await expectRefused(fleet, "bold", tally("a"), "permissionMode");
    expect(timesRun(fleet, "bold/a")).toBe(0);

    const { approval, outcome } = await pending(fleet, tally("../a"));
    expect(await fleet.ok("approvals")).toContain("unsandboxed");
    expect(timesRun(fleet, "a")).toBe(0);
    await fleet.ok("approve", approval.id);
    await outcome();
    expect(timesRun(fleet, "a")).toBe(1);

    rmSync(standIn);
    await expectRefused(fleet, "coder", tally("../a"), "allowPaths");
    expectUnseen(fleet);
  });

  test("since none is installed, a bwrap that the lane writes is not taken for one", async () => {
    const fleet = await prepareFleet({ workers: ["coder"] });
    const bin = join(fleet.home, "bin");
    mkdirSync(bin);
    for (const name of ["sh", "bash", "cat", "sleep", "env", "ps", "git", "tmux", "node"]) {
      symlinkSync(String(findProgram(name, process.env.PATH)), join(bin, name));
    }
    const planted = program(fleet, "coder/bin/bwrap", `echo ran >> ${fleet.root}/a`);
    fleet.env.PATH = [join(planted, ".."), bin].join(delimiter);
    expect((await fleet.run(["up"])).stderr).toContain("apt install bubblewrap");
    const { approval, outcome } = await pending(fleet, sh("true"));
    await fleet.ok("deny", approval.id);
    expect((await outcome()).reply).toContain("apt install bubblewrap");
    expect((await fleet.run(["doctor"])).stdout).toContain("apt install bubblewrap");
    expect(contentOf(fleet, "a")).toBeUndefined();
  });
});
