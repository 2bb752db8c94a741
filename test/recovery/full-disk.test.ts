// The supervisor and the commands on a disk that really fills.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ErrorLog } from "../../src/supervisor/log.ts";
import { stateOf } from "../backup/helpers.ts";
import { Disk } from "../rig/disk.ts";
import { poll, prepareFleet } from "../rig/index.ts";
import { ask, kill, replyTo, startTurn, supervisorPid } from "./helpers.ts";

const FULL = /Can't write to \S+: the disk is full\. Free some space there\./;

async function onDisk(spec) {
  const fleet = await prepareFleet(spec);
  const disk = await Disk.mount(fleet);
  onTestFinished(() => disk.close());
  return { fleet, disk };
}

describe.runIf(process.platform === "linux")("on a full disk", () => {
  test("the supervisor lives on, even through a kill, and all goes on once there is room", async () => {
    const { fleet, disk } = await onDisk({ workers: ["coder", "timed"] });
    await disk.spawn("up").ok();
    const { id, finish } = await startTurn(fleet, "coder");
    await fleet.ok("schedule", "add", "timed", "--every", "1s", "tick");
    const first = await supervisorPid(fleet);

    disk.fill();
    finish();
    for (const change of [
      ["send", "coder", "refused"],
      ["memory", "add", "refused"],
      ["schedule", "add", "coder", "--every", "1d", "refused"],
      ["send", "coder", "--file", fleet.write("a.txt", "a"), "refused"],
    ]) {
      expect(await fleet.run(change)).toMatchObject({ code: 1, stderr: expect.stringMatching(FULL) });
    }
    fleet.writeManifest({ workers: ["coder", "timed", "added"] });
    await poll(
      () => "the new worker",
      async () => (await fleet.status()).workers.length === 3,
    );
    for (const view of ["queue", "logs", "usage", "reports"]) await fleet.ok(view);
    expect(await fleet.ok("status")).toMatch(FULL);
    await disk.spawn("backup", "elsewhere.tar.gz").ok();
    expect(await disk.spawn("backup", stateOf(fleet)).result).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(FULL),
    });
    expect(await supervisorPid(fleet)).toBe(first);
    await kill(first);
    const second = await supervisorPid(fleet);
    disk.fill();
    expect(await fleet.run(["send", "coder", "refused"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(FULL),
    });
    expect(await fleet.ok("status")).toMatch(FULL);
    disk.free();

    const { seq } = await fleet.event(({ type, detail }) => type === "storage" && FULL.test(detail));
    expect(await replyTo(fleet, id)).toBe("finished");
    await fleet.until("added", "idle");
    expect(await ask(fleet, "added", "hello")).toBe("re: hello");
    await fleet.event(({ type, worker }) => type === "done" && worker === "timed", seq);
    expect(await fleet.status()).toMatchObject({ supervisor: { pid: second }, notices: [] });
    expect(fleet.server.requests.filter(({ last }) => /refused|long task/.test(last.text))).toHaveLength(1);
  });

  test("down and backup work, up and restore name the disk, and the good copy stays", async () => {
    const { fleet, disk } = await onDisk({ workers: [{ id: "coder", autostart: false }] });
    for (const command of [["up"], ["down"], ["up"], ["memory", "add", "kept"]]) await disk.spawn(...command).ok();
    const copies = readdirSync(join(disk.folder, "copies"));

    disk.fill();
    await disk.spawn("down").ok();
    disk.fill();

    await disk.spawn("backup", "elsewhere.tar.gz").ok();
    expect(await disk.spawn("restore", "--yes").result).toMatchObject({ code: 1, stderr: expect.stringMatching(FULL) });
    expect(await disk.spawn("up", "coder").result).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/the disk is full/),
    });
    expect(readdirSync(join(disk.folder, "copies"))).toEqual(copies);
    disk.free();
    await disk.spawn("up").ok();
    expect(await fleet.json("memory", "list")).toHaveLength(1);
  });

  test("a line of the error log that does not fit spoils no other", async () => {
    const { disk } = await onDisk({});
    const path = join(disk.folder, "supervisor.log");
    const log = new ErrorLog(path);
    await log.write(new Error("before"));
    disk.fill();
    await log.write(new Error("too long ".repeat(1000)));
    disk.free();
    await log.write(new Error("after"));

    const lines = readFileSync(path, "utf8").trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).err.message)).toEqual(["before", "after"]);
  });
});
