import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { poll } from "../rig/index.ts";
import { ask, inTerminal, occupy, runInShell, sharedFleet } from "./helpers.ts";

const fleet = await sharedFleet({
  workers: [
    { id: "api", title: "Back end", emoji: "🔧" },
    { id: "api-2", title: "#1 #(touch ran) #[fg=red]" },
    { id: "0", autostart: false },
  ],
});
const hostile = [
  "set -g base-index 7",
  "set -g destroy-unattached on",
  "set -s exit-unattached on",
  "set -g prefix C-a",
  "set -g status off",
  "set -g default-command false",
  `run-shell "touch ${fleet.home}/config-was-read"`,
];
for (const path of [".tmux.conf", ".config/tmux/tmux.conf"]) fleet.write(join(fleet.home, path), hostile.join("\n"));
beforeAll(async () => {
  await fleet.ok("up");
  for (const id of ["api", "api-2"]) await ask(fleet, id, `this is ${id}.`);
});

test("the status line shows each lane's emoji, title and current state, and how to switch and detach", async () => {
  const terminal = await inTerminal(fleet, ["attach", "api"]);
  const screen = await terminal.until(/🔧 +Back end +idle .* idle/);
  expect(screen).toContain("#1 #(touch ran) #[fg=red]");
  expect(screen).toMatch(/Ctrl-b.* d detach.* next/);
  const job = await occupy(fleet, "api");
  await terminal.until(/Back end +working/);
  job.release();
  await terminal.until(/Back end +idle/);
});

test("a person attaches, types, switches lanes and detaches with the keys shown, whatever their tmux.conf says", async () => {
  const terminal = await inTerminal(fleet, ["attach", "api-2"]);
  await terminal.until("re: this is api-2.");
  await terminal.press("typed when attached");
  await terminal.until("typed when attached");
  await terminal.press("Enter");
  await terminal.until("re: typed when attached");
  await terminal.press("C-b", "n");
  await terminal.until("re: this is api.");
  await terminal.press("C-b", "d");
  await terminal.until("exit 0");
  expect((await ask(fleet, "api-2", "after the visit")).state).toBe("done");
  expect(existsSync(join(fleet.home, "config-was-read"))).toBe(false);
});

test("attach works from inside another tmux, with the keys that it shows there", async () => {
  const terminal = await inTerminal(fleet, ["attach"], { insideTmux: true });
  await terminal.until(/Ctrl-b twice.* d detach/);
  await terminal.press("C-b", "d");
  await terminal.until("exit 0");
});

test("two people see a lane each, and a lane that starts takes the focus from neither", async () => {
  const first = await inTerminal(fleet, ["attach", "api"]);
  await first.until("Back end");
  const second = await inTerminal(fleet, ["attach", "api-2"]);
  await second.until("Back end");
  await fleet.ok("up", "0");
  for (const [id, terminal] of [
    ["api", first],
    ["api-2", second],
  ]) {
    await ask(fleet, id, `still on ${id}.`);
    await terminal.until(`re: still on ${id}.`);
  }
});

test("a tiny terminal does not hinder delivery, and leaves the lane readable", async () => {
  const { pid, pane } = await fleet.worker("api");
  const terminal = await inTerminal(fleet, ["attach", "api"], { columns: 12, rows: 5 });
  await poll(
    () => "the pane to shrink",
    async () => (await fleet.tmux("display-message", "-p", "-t", pane, "#{pane_width}")) === "12\n",
  );
  const text = "a reply that is far wider than the terminal 日本語";
  expect((await ask(fleet, "api", text)).reply).toBe(`re: ${text}`);
  await terminal.press("C-b", "d");
  await terminal.until("exit 0");
  await fleet.untilScreen("api", `re: ${text}`);
  expect((await fleet.worker("api")).pid).toBe(pid);
});

test("an agent's own tmux commands do not see the fleet's server", async () => {
  const output = await runInShell(fleet, "api", `TMUX_TMPDIR=${fleet.home} tmux list-sessions 2>&1; true`);
  expect(output).toMatch(/no server running|error connecting/);
});

test("commands reach the lane that they name, after windows are renamed and split", async () => {
  await fleet.ok("up", "0");
  const [api, ...others] = (await fleet.status()).workers;
  await fleet.tmux("rename-window", "-t", others[0].pane, "api");
  await fleet.tmux("split-window", "-t", others[0].pane, "cat");
  for (const id of ["api", "api-2", "0"]) {
    await ask(fleet, id, `only for ${id}.`);
    await fleet.untilScreen(id, `re: only for ${id}.`);
    expect(await fleet.ok("peek", id)).toContain(`re: only for ${id}.`);
  }
  await fleet.ok("down", "api");
  await fleet.ok("down", "api");
  const running = fleet.processes().map(({ pid }) => pid);
  expect(running).not.toContain(api.pid);
  expect(running).toEqual(expect.arrayContaining(others.map(({ pid }) => pid)));
});

test("down ends an attached client", async () => {
  const terminal = await inTerminal(fleet, ["attach", "api-2"]);
  await terminal.until("detach");
  await fleet.ok("down");
  expect(await terminal.until(/^exit \d/m)).not.toContain("could not attach");
});
