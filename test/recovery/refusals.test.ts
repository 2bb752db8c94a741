// What is refused, or fails for a moment, must leave the fleet as it was.
import { existsSync, mkdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { poll, prepareFleet, startFleet } from "../rig/index.ts";
import { ask, kill, lastRequest, pids, supervisorPid } from "./helpers.ts";

test("up from a shell that lacks a key, or that names no worker, takes nothing from the lanes", async () => {
  const fleet = await prepareFleet({ workers: ["coder"], providers: { local: { apiKey: "${THE_KEY}" } } });
  await fleet.spawn(["up"], { env: { THE_KEY: "first-key" } }).ok();
  const before = await pids(fleet);
  expect((await fleet.run(["up", "nobody"], { env: { THE_KEY: "second-key" } })).code).toBe(2);
  await fleet.ok("up");
  await ask(fleet, "coder", "still there?");
  expect([await pids(fleet), lastRequest(fleet).key]).toEqual([before, "first-key"]);
});

test("a restart that is run from inside a lane does not hand that lane's environment to the fleet", async () => {
  const fleet = await prepareFleet({ workers: ["coder"], providers: { local: { apiKey: "${THE_KEY}" } } });
  await fleet.spawn(["up"], { env: { THE_KEY: "first-key" } }).ok();
  await fleet.spawn(["restart", "coder"], { env: { THE_KEY: "a-lane's-own", ORCHESTRATOR_LANE: "x/other/" } }).ok();
  await ask(fleet, "coder", "which key?");
  expect(lastRequest(fleet).key).toBe("first-key");
});

test("a send that one recipient refuses starts no other", async () => {
  const fleet = await startFleet({ workers: ["coder", { id: "spare", autostart: false, startupPrompt: "wake up" }] });
  await fleet.ok("send", "coder", "one", "--id", "key");
  expect((await fleet.run(["send", "spare,coder", "another", "--id", "key"])).code).toBe(2);
  expect(await fleet.worker("spare")).toMatchObject({ state: "stopped", pid: null });
});

test("a reply that is too large for the lane that asked reaches it cut", async () => {
  const fleet = await startFleet({
    modelList: [{ modelName: "small", model: "local/small", contextWindow: 16_000 }],
    clawa: { memoryPass: { enabled: false } },
    workers: [{ id: "lead", model: "small" }, "coder"],
  });
  fleet.server.script = ({ last, model }) => {
    if (last.text === "delegate")
      return { tools: [{ name: "message_clawa", args: { claw: "coder", message: "dump" } }] };
    return model === "small" ? "noted" : "word ".repeat(20_000);
  };
  await fleet.ok("send", "lead", "delegate", "--wait", "--chain");
  const { last } = await fleet.server.request("Reply from coder");
  expect(last.text).toMatch(/word word.*The rest was cut/s);
});

test("the keeper tries again when a supervisor can't start for a moment", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const config = join(dirname((await fleet.status()).supervisor.socket), "tmux.conf");
  rmSync(config);
  mkdirSync(config);
  await kill(await supervisorPid(fleet));
  await poll(
    () => "the logged error",
    () => existsSync(join(fleet.root, ".pi/clawas/supervisor.log")),
  );
  rmdirSync(config);
  expect(await ask(fleet, "coder", "back?")).toBe("re: back?");
});

test("restart --supervisor replaces one that is frozen", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const [frozen, before] = [await supervisorPid(fleet), await pids(fleet)];
  process.kill(frozen, "SIGSTOP");
  await fleet.ok("restart", "--supervisor");
  expect(await ask(fleet, "coder", "back?")).toBe("re: back?");
  expect(await pids(fleet)).toEqual(before);
});
