import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { laneOf } from "../fleet/helpers.ts";
import { echo, prepareFleet } from "../rig/index.ts";
import { checkout } from "../rig/paths.ts";
import { isMain, openTerminal, ownPi } from "./helpers.ts";

const MANIFEST = `{
  "bootstrapped": true,
  "clawas": {
    "baseDir": "clawas",
    "tmuxSession": "clawas",
    "workers": [
      {
        "id": "researcher", "title": "Research Clawa", "emoji": "🔎", "cwd": "clawas/researcher",
        "enabled": true, "autostart": true, "startupPrompt": "Return to the research lane.",
        "model": "mine/own", "thinking": "high", "reportMode": "auto", "discordEnabled": false, "extensions": [],
      },
    ],
  },
  "clawa": {
    "humanName": "human", "mainClawName": "Clawa", "clawasName": "Clawas", "workerSessionPrefix": "Clawas",
    "controlPlaneDir": "clawas", "controlSocketDir": "clawas-control",
    "memoryPass": { "enabled": true, "triggerPercent": 90 },
  },
}`;

const pulse = (title: string, schedule: string, job: string) =>
  `---\ntitle: ${title}\nschedule: ${schedule}\n---\n${job}\n`;

test("a pi-clawa project runs unchanged: manifest, homes, memory and pulses", async () => {
  const fleet = await prepareFleet();
  const command = ownPi(fleet, "--approve");
  const files = Object.entries({
    ".pi/claw.jsonc": MANIFEST,
    ".pi/settings.json": JSON.stringify({ packages: [checkout] }),
    "HUMAN.md": "Prefers short answers.",
    "CLAWAS.md": "The researcher reads papers.",
    "pulses/plan/PULSE.md": pulse("Plan the day", "manual", "Draft a plan."),
    "clawas/researcher/CLAW.md": "Cites its sources.",
    "clawas/researcher/pulses/scan/PULSE.md": pulse("Scan", "every 30m", "Scan the journals."),
  }).map(([path, text]) => fleet.write(path, text));
  for (const name of ["HUMAN.md", "CLAWAS.md"])
    symlinkSync(`../../${name}`, join(fleet.root, "clawas/researcher", name));
  const memory = join(fleet.root, ".pi/clawa-memory.sqlite");
  const database = new DatabaseSync(memory);
  database.exec(`CREATE TABLE memories (id INTEGER PRIMARY KEY, ts INTEGER, text TEXT, tags TEXT);
    INSERT INTO memories VALUES (1, 1700000000000, 'The journals are on the top shelf.', '["places"]')`);
  database.close();
  const contents = () => [...files, memory].map((path) => readFileSync(path));
  const before = contents();
  fleet.server.script = (request) =>
    laneOf(request) && request.last.text.includes("Scan the journals.")
      ? { tools: [{ name: "recall", args: { query: "journals" } }] }
      : echo(request);

  await fleet.ok("up");
  const { system } = await fleet.server.request("Return to the research lane.");
  expect(system).toMatch(/Cites its sources.*Prefers short answers.*The researcher reads papers/s);

  const pi = await openTerminal(fleet, command);
  await pi.until("researcher: re: ");
  await pi.enter("/pulse");
  await pi.until(/researcher:scan · Scan · every 30m · next/);
  await pi.enter("/pulse run scan");
  await fleet.server.request(({ last }) => last.role !== "user" && last.text.includes("on the top shelf"));
  await pi.enter("/pulse run plan the day");
  await pi.until("schedule: Draft a plan.");
  await pi.enter("/reports");
  await fleet.server.request((request) => isMain(request) && request.last.text.includes("Draft a plan."));
  expect(contents()).toEqual(before);
});
