import { existsSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { echo, poll, startFleet } from "../rig/index.ts";
import {
  ask,
  delivered,
  kill,
  killLane,
  lastRequest,
  pids,
  prompts,
  replyTo,
  send,
  startTurn,
  supervisorPid,
  tmuxPid,
  untilReplaced,
} from "./helpers.ts";

const KEYED = { providers: { local: { apiKey: "$" + "{MODEL_KEY}" } } };

const socketFolder = async (fleet) => dirname((await fleet.status()).supervisor.socket);

test.each([
  ["tmux", async (fleet) => [await tmuxPid(fleet)]],
  [
    "tmux, the supervisor and a lane",
    async (fleet) => [await tmuxPid(fleet), await supervisorPid(fleet), (await pids(fleet)).coder],
  ],
])("after kill -9 of %s the lanes come back by themselves and the turn resumes", async (_, victims) => {
  const fleet = await startFleet({ workers: ["coder", "idler"] });
  const before = await pids(fleet);
  await startTurn(fleet, "coder");
  const next = await send(fleet, "coder", "next");

  await kill(...(await victims(fleet)));

  expect(await replyTo(fleet, next)).toBe("re: next");
  expect(delivered(fleet, "coder")).toEqual([["the long task", "next"]]);
  expect(await fleet.json("queue", "--all")).toMatchObject([{ state: "done" }, { state: "done" }]);
  await untilReplaced(fleet, "idler", before.idler);
  await fleet.untilScreen("coder", "re: next");
});

test("a deleted socket folder comes back, with the same lanes in the same tmux server", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const [before, tmux, status] = [await pids(fleet), await tmuxPid(fleet), await fleet.status()];
  const { id, finish } = await startTurn(fleet, "coder");

  rmSync(dirname(dirname(await socketFolder(fleet))), { recursive: true });
  finish();

  expect(await replyTo(fleet, id)).toBe("finished");
  expect(await fleet.ok("peek", "coder")).toContain("the long task");
  expect(existsSync(status.tmux.socket)).toBe(true);
  expect(await pids(fleet)).toEqual(before);
  await untilReplaced(fleet, "coder", await killLane(fleet, "coder"));
  expect(await tmuxPid(fleet)).toBe(tmux);
});

test("a supervisor that dies with its socket folder deleted finds its lanes and tmux again", async () => {
  const fleet = await startFleet({ workers: ["coder"], ...KEYED }, { env: { MODEL_KEY: "the-key" } });
  const [before, tmux, supervisor] = [await pids(fleet), await tmuxPid(fleet), await supervisorPid(fleet)];
  const { socket } = (await fleet.status()).tmux;

  process.kill(supervisor, "SIGSTOP");
  rmSync(dirname(socket), { recursive: true });
  await kill(supervisor);

  expect(await ask(fleet, "coder", "hello")).toBe("re: hello");
  expect(lastRequest(fleet).key).toBe("the-key");
  expect(await pids(fleet)).toEqual(before);
  await poll(
    () => "tmux's socket",
    () => existsSync(socket),
  );
  expect(await tmuxPid(fleet)).toBe(tmux);
});

test("files that a cleaner takes from beside the sockets come back, so a supervisor from another shell has the keys", async () => {
  const fleet = await startFleet({ workers: ["coder"], ...KEYED }, { env: { MODEL_KEY: "the-key" } });
  const folder = await socketFolder(fleet);
  const files = () => readdirSync(folder, { withFileTypes: true }).flatMap((one) => (one.isFile() ? one.name : []));
  const clean = () => {
    for (const name of files()) rmSync(join(folder, name), { force: true });
  };
  const fromAnotherShell = (...args) => fleet.spawn(args, { env: { MODEL_KEY: undefined } }).ok();
  async function expectKey(text) {
    await untilReplaced(fleet, "coder", await killLane(fleet, "coder"));
    expect(await ask(fleet, "coder", text)).toBe(`re: ${text}`);
    expect(lastRequest(fleet).key).toBe("the-key");
  }

  clean();
  await fromAnotherShell("restart", "--supervisor");
  await expectKey("after a restart");

  // The keeper is now that of the shell with no key.
  clean();
  await poll(
    () => "the files to come back",
    () => files().includes("environment.json") && files().includes("tmux.conf"),
  );
  await kill(await supervisorPid(fleet));
  await expectKey("after a crash");
});

test("after a reboot, up picks up where the fleet was, and a stopped lane stays stopped", async () => {
  const fleet = await startFleet({
    workers: [{ id: "coder", startupPrompt: "wake up" }, { id: "manual", autostart: false }, "stopped"],
  });
  await fleet.ok("up", "manual");
  await fleet.ok("down", "stopped");
  await send(fleet, "stopped", "for later");
  const { id } = await startTurn(fleet, "coder");
  const next = await send(fleet, "coder", "next");
  const folder = await socketFolder(fleet);

  await fleet.killAll();
  rmSync(dirname(dirname(folder)), { recursive: true });
  fleet.server.script = echo;
  expect((await fleet.run(["send", "coder", "too early"])).code).toBe(3);
  await fleet.ok("up");

  expect(await fleet.json("wait", id)).toMatchObject({ state: "done" });
  expect(await replyTo(fleet, next)).toBe("re: next");
  expect(prompts(lastRequest(fleet))).toEqual([
    "wake up",
    "the long task",
    expect.stringContaining("interrupted"),
    "next",
  ]);
  expect((await fleet.status()).workers.slice(1)).toMatchObject([{ state: "idle" }, { state: "stopped", queued: 1 }]);
});
