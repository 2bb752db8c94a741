import { chmodSync, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CHAT, openTerminal } from "../main-agent/helpers.ts";
import { poll, prepareFleet } from "../rig/index.ts";

test("a reminder that comes due after chat has quit is told, and shown until a main agent has read it", async () => {
  const fleet = await prepareFleet({ workers: [] });
  // A desktop needs a session bus and a notification daemon, so a script stands in for its program.
  const program = fleet.write(
    join(fleet.home, "bin", process.platform === "darwin" ? "osascript" : "notify-send"),
    '#!/bin/sh\necho "$*" >> desktop\n',
  );
  chmodSync(program, 0o755);
  fleet.env.PATH = `${dirname(program)}:${fleet.env.PATH}`;
  fleet.server.script = ({ last }) => {
    if (last.text.startsWith("[Timed work")) return `I have ${last.text.match(/Call \w+/g)}.`;
    return last.role === "user"
      ? { tools: [{ name: "schedule", args: { action: "add", prompt: last.text, in: "1s" } }] }
      : "Will do.";
  };
  const told = (name: string) =>
    existsSync(join(fleet.root, name)) ? readFileSync(join(fleet.root, name), "utf8") : "";
  const untilTold = (name: string, text: string) =>
    poll(
      () => `${text} in ${name}, which has: ${told(name)}`,
      () => told(name).includes(text),
    );

  await fleet.ok("chat", "-m", "Call mum");
  await untilTold("desktop", "schedule has a reminder schedule: Call mum");
  expect(await fleet.ok("status")).toMatch(/Reminder, due [\d-]+ \d\d:\d\d: Call mum\n.*orchestrator chat/);

  // A rule takes the desktop's place, though it does not ask for reports.
  fleet.writeManifest({ workers: [], notify: [{ to: 'command: echo "$NOTIFY_TEXT" >> rule' }] });
  await fleet.ok("restart", "--supervisor");
  await fleet.ok("chat", "-m", "Call dad");
  await untilTold("rule", "Call dad");

  const chat = await openTerminal(fleet, CHAT);
  await chat.until("I have Call mum,Call dad.");
  await chat.enter("Call nobody");
  await chat.until("I have Call nobody.");
  await fleet.untilStatus(({ notices }) => notices.length === 0);
  await chat.press("C-d");
  await chat.until("exit 0");

  // What an open chat has shown would be told no later than this.
  await fleet.ok("chat", "-m", "Call last");
  await untilTold("rule", "Call last");
  expect(told("rule")).toBe("schedule: Call dad\nschedule: Call last\n");
  expect(told("desktop").match(/Call \w+/g)).toEqual(["Call mum"]);
});
