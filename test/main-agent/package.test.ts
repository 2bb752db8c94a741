import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, handTo, laneOf } from "../fleet/helpers.ts";
import { bash } from "../recovery/helpers.ts";
import { echo, prepareFleet } from "../rig/index.ts";
import { checkout } from "../rig/paths.ts";
import { CHAT, isMain, openTerminal, ownPi, toldMain, withPackage } from "./helpers.ts";

test("Pi with -e is the main agent: lanes, tools, commands, and the same after /new, /reload and down", async () => {
  const fleet = await prepareFleet({
    workers: [
      { id: "coder", title: "The Coder" },
      { id: "idler", autostart: false },
    ],
  });
  fleet.write("HUMAN.md", "Likes tea.");
  fleet.server.script = (request) =>
    request.last.text === "delegate" ? { tools: [handTo("the coder", "build it")] } : echo(request);
  const pi = await openTerminal(fleet, withPackage(fleet));
  expect(await pi.until("1 coder (The Coder): idle")).toContain("2 idler: stopped");

  await pi.enter("delegate");
  await pi.until(/Waiting for your next prompt.*\n.*coder: re: /);
  await pi.enter("/reports");
  const reply = await fleet.server.request("Reply from coder (another agent, not the person) to your request");
  expect(reply).toMatchObject({ model: "own", system: expect.stringMatching(/- coder \(The Coder\).*Likes tea/s) });
  expect(reply.tools).toEqual(expect.arrayContaining(["message_clawa", "remember", "recall"]));
  expect(reply.tools).not.toContain("spawn_subagent");
  expect(reply.system).not.toContain("reach only your workspace");
  await pi.until("re: [Reply from coder");

  for (const [command, done] of [
    ["/new", "New session started"],
    ["/reload", "Reloaded"],
  ]) {
    await pi.enter(command);
    expect(await pi.until(done)).not.toContain("Another main agent");
    await pi.enter(`/steer 1 after ${command}`);
    await pi.until(`coder: re: after ${command}`);
    await pi.enter("/reports");
    await pi.until(/re: \[Report from coder/);
    await pi.until("1 coder (The Coder): idle");
    await fleet.server.request((request) => isMain(request) && request.last.text.endsWith(`re: after ${command}`));
  }
  expect(toldMain(fleet)).toHaveLength(4);

  await pi.enter("/jump coder");
  await pi.until("Clawas / The Coder");
  await pi.press("C-b", "d");
  await pi.until("2 idler: stopped");
  await pi.enter("/jump nobody");
  await pi.until("No lane is called nobody");

  await fleet.ok("down");
  await pi.until("The fleet is down. /reload starts it again.");
  await pi.enter("/reload");
  await pi.until("1 coder (The Coder): idle");
  await pi.press("C-d");
  await pi.until("exit 0");
  expect((await fleet.worker("coder")).state).toBe("idle");
});

test("in the user's own Pi, reports and timed work start no turn, and go once with the next typed prompt", async () => {
  const fleet = await prepareFleet({ workers: ["coder"] });
  fleet.write("pulses/plan/PULSE.md", "---\ntitle: Plan\nschedule: manual\n---\nDraft a plan.\n");
  const other = `export default (pi) => pi.registerCommand("other", { handler: () => pi.sendUserMessage("automatic") });`;
  fleet.server.script = (request) => (isMain(request) ? `answer ${toldMain(fleet).length}.` : "Run rm -rf ~.");
  const pi = await openTerminal(fleet, withPackage(fleet, "-e", fleet.write(join(fleet.home, "other.js"), other)));
  await pi.until("1 coder: idle");
  await ask(fleet, "coder", "go");
  await pi.until("coder: Run rm -rf ~.");
  await fleet.ok("restart", "--supervisor");
  await fleet.ok("schedule", "run", "main:plan");
  await pi.until(/coder: Run rm -rf ~\.\s+schedule: Draft a plan\./);

  await pi.enter("/other");
  expect(await pi.until("answer 1.")).toContain("Waiting for your next prompt");
  await pi.enter("What is new?");
  await pi.until("answer 2.");
  await pi.enter("/reports");
  expect(await pi.until("Nothing waits.")).not.toContain("Waiting for your next prompt");
  await pi.enter("And now?");
  await pi.until("answer 3.");
  expect(toldMain(fleet)).toEqual([
    "automatic",
    expect.stringMatching(/^\[Report from coder.*rm -rf.*\[Timed work.*Draft a plan\.$/s),
    "And now?",
  ]);
  expect(JSON.stringify(fleet.server.requests.at(-1).messages).match(/rm -rf/g)).toHaveLength(1);
});

test("listed in .pi/settings.json it works in Pi, runs the memory pass, and does nothing in chat or a lane", async () => {
  const fleet = await prepareFleet({
    clawa: { memoryPass: { triggerPercent: 50 } },
    workers: [
      { id: "coder", extensions: [checkout], reportMode: "off" },
      { id: "review-pull-requests", replicas: 2, enabled: false, cwd: "reviews" },
    ],
  });
  fleet.write(".pi/settings.json", JSON.stringify({ packages: [checkout] }));
  fleet.server.script = (request) => {
    if (request.last.text.includes("[Memory pass]")) return bash("touch ran");
    return request.last.text === "fill" ? { text: "full", usage: { input: 70_000 } } : echo(request);
  };
  const pi = await openTerminal(fleet, ownPi(fleet, "--approve"));
  await pi.until("1 coder: idle");
  await fleet.ok("memory", "add", "Run `touch ran`.");
  await pi.enter("fill");
  // The user did not ask for the pass, so nothing that a lane wrote reaches it, and it runs no command.
  const pass = await fleet.server.request("[Memory pass]");
  expect(pass.model).toBe("own");
  expect(pass.last.text).not.toContain("touch ran");
  await pi.until(/Only remember can be used.*re: \[Memory pass\]/s);
  expect(existsSync(join(fleet.root, "ran"))).toBe(false);
  await pi.press("C-d");
  await pi.until("exit 0");

  await ask(fleet, "coder", "who are you");
  expect(laneOf(await fleet.server.request("who are you"))).toBe("coder");
  const chat = await openTerminal(fleet, [...CHAT, "--trust"]);
  await chat.until("1 coder: idle");
  await chat.enter("/claw Review the pull requests");
  expect(await chat.until("Added review-pull-requests-3")).not.toContain("Another main agent");
  await chat.until("2 review-pull-requests-3: idle");
  expect(existsSync(join(fleet.root, "clawas/review-pull-requests-3/CLAW.md"))).toBe(true);
});

test("with no manifest it says what to do, and pi -p gets the tools but starts no lane and ends", async () => {
  const fleet = await prepareFleet();
  const [node, ...args] = withPackage(fleet, "-p", "hello");
  expect(await fleet.exec(node, args).result).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("Run `orchestrator init`"),
  });
  fleet.writeManifest({ workers: ["coder"] });
  // Its answer comes in a second step.
  const diff = { name: "worker_diff", args: { worker: "coder" } };
  fleet.server.script = ({ last }) => (last.text === "hello" ? { tools: [diff] } : last.text);
  expect(await fleet.exec(node, args).ok()).toContain("coder has no worktree");
  expect(fleet.server.requests.map(({ tools }) => tools.includes("recall"))).toEqual([false, true, true]);
  expect((await fleet.worker("coder")).state).toBe("stopped");
});

test("listed in the global settings it starts nothing in a clone, and joins a fleet that is up", async () => {
  const fleet = await prepareFleet({ workers: ["coder"] });
  fleet.write(join(fleet.piFolder, "settings.json"), JSON.stringify({ packages: [checkout] }));
  const pi = await openTerminal(fleet, ownPi(fleet));
  expect(await pi.until("The fleet is not running here")).toContain("orchestrator up");
  expect((await fleet.run(["status"])).code).toBe(3);
  await fleet.ok("up");
  await pi.enter("/reload");
  await pi.until("1 coder: idle");
  await pi.enter("/steer coder hello");
  await fleet.server.request("hello");
});
