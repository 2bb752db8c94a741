import { expect, onTestFinished, test } from "vitest";
import { monitorLines } from "../../src/engines/pi/main-agent/monitor.ts";
import { metricsTokenPath } from "../../src/system/project.ts";
import { ask, inTerminal, sharedFleet } from "../fleet/helpers.ts";
import { contentOf } from "../safety/helpers.ts";
import { launchChromium, startDashboard } from "./helpers.ts";

const open = { restrictToWorkspace: false };
const workers = [
  { id: "safe" },
  { id: "reader", allowReadOutsideWorkspace: true },
  { id: "pi", ...open },
  { id: "claude", engine: "claude_sdk", ...open },
  { id: "codex", engine: "codex", ...open },
  { id: "command", engine: "command", command: ["cat"] },
  { id: "profiled", profile: "open" },
  { id: "blocking", ...open, blockPaths: ["secret"] },
  { id: "everywhere", allowPaths: ["/"] },
].map((worker) => ({ ...worker, autostart: false }));
const UNCONFINED = workers.slice(2).map(({ id }) => id);
const spec = { agents: { profiles: { open } }, workers };
const fleet = await sharedFleet(spec);
await fleet.ok("up");

/** The first group of each line that matches. */
const marked = (text: string, line: RegExp) => [...text.matchAll(line)].map(([, id]) => id);

test("status marks each engine and cause, and says why in --json", async () => {
  expect(marked(await fleet.ok("status"), /^(\w+) +stopped +unconfined/gm)).toEqual(UNCONFINED);
  const reasons = (await fleet.json("status")).workers.map(({ id, unconfined }) => [id, unconfined]);
  expect(Object.fromEntries(reasons)).toMatchObject({
    safe: null,
    reader: null,
    claude: "restrictToWorkspace is false, so it has your rights",
    command: "its command has your rights",
    blocking: expect.stringContaining("all but its blockPaths"),
    everywhere: expect.stringContaining("allowPaths is /"),
  });
});

test("the main agent's monitor marks them, and counts those that it has no room for", async () => {
  const lines = monitorLines(await fleet.status());
  expect(marked(lines.join("\n"), /^\d (\w+).* · unconfined/gm)).toEqual(UNCONFINED.slice(0, -1));
  expect(lines.at(-1)).toBe("and 1 more, 1 unconfined: /claw");
});

test("an agent that asks for the fleet's status is told", async () => {
  fleet.server.script = ({ last }) =>
    last.role === "tool" ? last.text : { tools: [{ name: "fleet_status", args: {} }] };
  expect(marked((await ask(fleet, "safe", "look")).reply, /^(\w+): .*unconfined/gm)).toEqual(UNCONFINED);
});

test("the live views and the metrics mark them, and follow a change to a lane that is stopped", async () => {
  const [terminal, dashboard, browser] = await Promise.all([
    inTerminal(fleet, ["status", "--watch"]),
    startDashboard(fleet),
    launchChromium(),
  ]);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(dashboard.url);
  const badge = (id: string) => page.locator(`[data-lane=${id}] [data-state=unconfined]`);
  await badge("pi").waitFor();
  expect(await page.locator("[data-state=unconfined]").count()).toBe(UNCONFINED.length);
  await terminal.until(/reader +stopped +- .*pi +stopped +unconfined/s);

  const headers = { authorization: `Bearer ${contentOf(fleet, metricsTokenPath(fleet.root))}` };
  const metrics = await (await fetch(`${dashboard.origin}/metrics`, { headers })).text();
  expect(marked(metrics, /^orchestrator_lane_unconfined\{worker="(\w+)"\} 1$/gm)).toEqual(UNCONFINED);

  fleet.writeManifest({ ...spec, workers: workers.map((one) => (one.id === "reader" ? { ...one, ...open } : one)) });
  await terminal.until(/reader +stopped +unconfined/);
  await badge("reader").waitFor();
});
