import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { supervisorPid } from "../recovery/helpers.ts";
import { prepareFleet } from "../rig/index.ts";
import { serve } from "../web/stand-ins.ts";
import { CHANNEL, startDiscord } from "./stand-in.ts";

async function prepare() {
  const discord = await startDiscord();
  const fleet = await prepareFleet({
    workers: [{ id: "a", discordEnabled: true }],
    discord: { ...discord.settings, channels: { [CHANNEL]: "a" } },
  });
  return { discord, fleet };
}

test("a channel that was added while the clock was a year ahead catches up again after its first message", async () => {
  const { discord, fleet } = await prepare();
  const ahead = fleet.write(
    join(fleet.home, "ahead.cjs"),
    "const { now } = Date; Date.now = () => now() + 365 * 864e5;",
  );
  await fleet.spawn(["up"], { env: { NODE_OPTIONS: `--require ${ahead}` } }).ok();
  await discord.until(() => discord.identifies);
  discord.say("live");
  await discord.post("re: live");
  await fleet.ok("down");
  discord.say("while it was down");
  await fleet.ok("up");
  await discord.post("re: while it was down");
  expect(discord.texts()).toEqual(["re: live", "re: while it was down"]);
});

test.runIf(process.platform === "linux")("an attachment that can't be written waits, and status says why", async () => {
  const { discord, fleet } = await prepare();
  await fleet.ok("up");
  await discord.until(() => discord.identifies);
  const pid = await supervisorPid(fleet);
  const limitFiles = (bytes: number | string) => execFileSync("prlimit", ["--pid", String(pid), `--fsize=${bytes}:`]);
  limitFiles(4_000_000);
  discord.say("see this", { files: { "large.bin": "\0".repeat(5_000_000) } });
  await fleet.untilStatus(({ notices }) =>
    /Can't write to .*large\.bin: the limit on a file's size/.test(notices.join()),
  );
  limitFiles("unlimited");
  await discord.post("re: see this");
  expect(discord.texts()).toHaveLength(1);
});

test("a download that a kill cuts off is made again, and leaves nothing behind", async () => {
  const { discord, fleet } = await prepare();
  await fleet.ok("up");
  await discord.until(() => discord.identifies);
  const pid = await supervisorPid(fleet);
  let downloads = 0;
  const store = await serve((_, response) => (downloads++ === 0 ? process.kill(pid, "SIGKILL") : response.end("all")));
  onTestFinished(store.close);
  discord.say("see this", { attachments: [{ filename: "notes.txt", size: 3, url: store.origin }] });
  await discord.post("re: see this");
  expect(readdirSync(fleet.env.TMPDIR).filter((name) => name.includes("discord"))).toEqual([]);
  expect(readdirSync(join(fleet.root, ".pi/clawas/lanes/a/private/scratch"))).toEqual([]);
});
