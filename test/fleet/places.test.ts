import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prepareFleet, startFleet } from "../rig/index.ts";
import { checkout } from "../rig/paths.ts";
import { inTerminal, runInShell } from "./helpers.ts";

test("a project path with spaces and over 150 characters works, and every shell finds its fleet", async () => {
  const fleet = await prepareFleet({ workers: ["coder"] }, { folder: `my projects/${"a löng #name ".repeat(11)}end` });
  expect(fleet.root.length).toBeGreaterThan(150);
  fleet.write(join(fleet.home, ".profile"), "cd /");
  await fleet.ok("up");
  const { supervisor, tmux } = await fleet.status();
  for (const { socket } of [supervisor, tmux]) expect(Buffer.byteLength(socket)).toBeLessThan(104);
  expect(await runInShell(fleet, "coder", "pwd")).toBe(join(fleet.root, "coder"));

  symlinkSync(fleet.root, join(fleet.home, "link"));
  const elsewhere = { cwd: fleet.home, env: { TMPDIR: fleet.home } };
  expect(await fleet.spawn(["-C", "link", "send", "coder", "--wait", "hi"], elsewhere).ok()).toBe("re: hi\n");
});

test("two projects with the same folder and worker names run at once, and down in one spares the other", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const twin = join(fleet.home, "project");
  const manifest = { clawas: { workers: [{ id: "coder", cwd: "coder", model: "demo/echo" }] } };
  fleet.write(join(twin, ".pi", "claw.jsonc"), JSON.stringify(manifest));
  const { pid } = await fleet.worker("coder");
  try {
    await fleet.ok("-C", twin, "up");
    expect(await fleet.ok("-C", twin, "send", "coder", "--wait", "twin")).toContain("demo");
    expect(await fleet.ok("send", "coder", "--wait", "original")).toBe("re: original\n");
  } finally {
    await fleet.ok("-C", twin, "down");
  }
  expect(await fleet.ok("send", "coder", "--wait", "still up")).toBe("re: still up\n");
  expect((await fleet.worker("coder")).pid).toBe(pid);
  expect((await fleet.json("queue", "--all")).map(({ text }) => text)).toEqual(["original", "still up"]);
});

test("a fleet brought up inside tmux stays out of that server and outlives it", async () => {
  const fleet = await prepareFleet({ workers: ["coder"] });
  const terminal = await inTerminal(fleet, ["up"], { insideTmux: true });
  await terminal.until(/coder +idle.*exit 0/s);
  expect((await terminal.tmux("list-panes", "-a")).trim().split("\n")).toHaveLength(1);
  const { supervisor, workers } = await fleet.status();
  await terminal.close();
  expect(await fleet.ok("send", "coder", "--wait", "hello")).toBe("re: hello\n");
  expect(await fleet.status()).toMatchObject({ supervisor, workers: [{ pid: workers[0].pid }] });
});

test("a fleet that works in a git repository leaves it clean", async () => {
  const fleet = await prepareFleet({ workers: [{ id: "coder", cwd: "." }] });
  fleet.write(".pi/settings.json", '{ "theme": "light" }');
  const git = (...args) => fleet.exec("git", ["-c", "user.name=test", "-c", "user.email=test@localhost", ...args]).ok();
  await git("init");
  await git("add", ".");
  await git("commit", "-m", "Start");
  await fleet.ok("up", "--trust");
  await fleet.ok("send", "coder", "--wait", "hello");
  expect(await git("status", "--porcelain")).toBe("");
  await fleet.ok("down");
  expect(await git("status", "--porcelain")).toBe("");
});

test("the example fleet comes up with no key, and its lead hands work to another lane", async () => {
  const fleet = await prepareFleet();
  for (const path of [".pi/claw.jsonc", "workers"])
    cpSync(join(checkout, path), join(fleet.root, path), { recursive: true });
  const up = await fleet.run(["up"]);
  expect(up).toMatchObject({ code: 0, stderr: "" });
  expect(up.stdout.match(/^\w+(?= +idle .*demo\/echo)/gm)).toEqual(["lead", "researcher", "writer"]);
  expect(await fleet.ok("send", "writer", "--wait", "Hello")).toMatch(/demo.*Hello/);

  const conclusion = /researcher answered: .*lead said: Ask researcher about tides/;
  expect(await fleet.ok("send", "lead", "--wait", "--chain", "Ask @researcher about tides")).toMatch(conclusion);
  expect((await fleet.json("reports")).at(-1)).toMatchObject({ from: "lead", text: expect.stringMatching(conclusion) });
});
