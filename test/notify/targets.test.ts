import { chmodSync, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CHANNEL, OTHER_CHANNEL, startDiscord } from "../discord/stand-in.ts";
import { alive, bash, kill, scriptReplies, supervisorPid, untilDead } from "../recovery/helpers.ts";
import { type Fleet, poll, prepareFleet, startFleet } from "../rig/index.ts";
import { builtCli, userNode } from "../rig/paths.ts";
import type { Json } from "../rig/wires.ts";
import { serve } from "../web/stand-ins.ts";

async function startWebhook() {
  const server = await serve((visit, response) => {
    if (hook.status === 200) hook.items.push(...JSON.parse(visit.body).items);
    response.writeHead(hook.status).end();
  });
  onTestFinished(server.close);
  const hook = {
    ...server,
    status: 200,
    items: [] as Json[],
    item: (matches) =>
      poll(
        () => `${matches} among ${JSON.stringify(hook.items)}`,
        () => hook.items.find(matches),
      ),
  };
  return hook;
}

/** A file's text, once it ends in a line break. */
function written(fleet: Fleet, name) {
  const path = join(fleet.root, name);
  const text = () => existsSync(path) && readFileSync(path, "utf8");
  return poll(
    () => name,
    () => /\n$/.test(text() || "") && text(),
  );
}

test("each target gets an agent's text as text, and one that hangs or fails delays no other", async () => {
  const [discord, hook, broken] = await Promise.all([startDiscord(), startWebhook(), startWebhook()]);
  broken.status = 500;
  const targets = [
    "command: sleep 600 & echo $! > hung; wait",
    `${broken.origin}/secret-path`,
    'command: cat > input; printf "%s\\n" "$NOTIFY_ON" "$NOTIFY_WORKER" "$NOTIFY_TITLE" "$NOTIFY_TEXT" > variables',
    "${HOOK}",
    "desktop",
    "bell",
    `discord:${CHANNEL}`,
    `discord:${OTHER_CHANNEL}`,
  ];
  const fleet = await prepareFleet(
    {
      workers: [{ id: "a", discordEnabled: true }],
      discord: { ...discord.settings, channels: { [CHANNEL]: "a" } },
      notify: targets.map((to) => ({ on: ["report"], to })),
    },
    { env: { HOOK: `http://me:p%40ss%@${hook.host}/hook` } },
  );
  // A desktop needs a session bus and a notification daemon, so a script stands in for its program.
  const program = fleet.write(
    join(fleet.home, "bin", process.platform === "darwin" ? "osascript" : "notify-send"),
    '#!/bin/sh\nprintf "%s\\n" "$@" > desktop\n',
  );
  chmodSync(program, 0o755);
  fleet.env.PATH = `${dirname(program)}:${fleet.env.PATH}`;
  await fleet.ok("up");
  // The person's terminal is a pane of another tmux, which notes a bell.
  const terminal = (...args) => fleet.exec("tmux", ["-S", join(fleet.home, "tmux"), "-f", "/dev/null", ...args]).ok();
  await terminal("new-session", "-d", userNode, builtCli, "attach", "a");
  await poll(
    () => "a client",
    () => fleet.tmux("list-clients"),
  );
  const rung = async () => (await terminal("display", "-p", "#{window_bell_flag}")).trim() === "1";
  expect(await rung()).toBe(false);

  const text = "~!x $(touch pwned) `touch pwned` '; touch pwned; ' \"; @everyone <!channel> [a](b) & \x1b[2J";
  const harmless = text.replace("\x1b", "␛");
  const shown = `a: ${harmless}`;
  scriptReplies(fleet, text);
  await fleet.ok("send", "a", "go", "--wait");

  expect(await written(fleet, "variables")).toBe(`report\na\nClawas: a reports\n${shown}\n`);
  const item = { on: "report", worker: "a", text: harmless, at: expect.any(String), count: 1 };
  expect(JSON.parse(await written(fleet, "input"))).toEqual({ title: "Clawas: a reports", text: shown, items: [item] });
  expect(await hook.item(Boolean)).toEqual(item);
  expect(hook.visits[0].headers.authorization).toBe(`Basic ${btoa("me:p@ss%")}`);
  const posted = JSON.parse(hook.visits[0].body);
  expect(posted).toMatchObject({ mrkdwn: false, unfurl_links: false });
  expect(posted.text).toContain("@\u200beveryone &lt;!channel&gt; [a]\u200b(b) &amp; ");
  const onDesktop =
    process.platform === "darwin" ? shown : shown.replace("&", "&amp;").replace("<!channel>", "&lt;!channel&gt;");
  expect(await written(fleet, "desktop")).toContain(`--\nClawas: a reports\n${onDesktop}\n`);
  await poll(() => "the bell", rung);
  await terminal("kill-server");
  expect(await discord.post("Clawas: a reports")).toMatchObject({
    channel: OTHER_CHANNEL,
    content: `Clawas: a reports\n\`\`\`\n${shown}\n\`\`\``,
    allowed_mentions: { parse: [] },
  });
  expect(existsSync(join(fleet.root, "pwned"))).toBe(false);

  const complaint = `Can't notify the webhook at ${broken.host}: it answered 500.`;
  await fleet.untilStatus(({ notices }) => notices.includes(complaint));
  broken.status = 200;
  expect(await broken.item(Boolean)).toEqual(item);
  await fleet.untilStatus(({ notices }) => !notices.includes(complaint));
  // The lane's own channel has had the report from the bridge.
  expect(discord.posts.filter(({ channel }) => channel === CHANNEL)).toHaveLength(1);

  const hung = await poll(
    () => "the command that hangs",
    async () => [Number(await written(fleet, "hung"))].find(alive),
  );
  await fleet.ok("down");
  await untilDead(hung);
});

test("each occasion is told once, a restart repeats none, and repeats are folded", async () => {
  const hook = await startWebhook();
  const manifest = (notify?) => ({
    workers: [
      { id: "asks", permissionMode: "default" },
      { id: "spends", maxDailyTokens: 1, maxChainMessages: 1 },
      { id: "broken", autostart: false, env: { KEY: "${NOT_SET}" } },
      { id: "idle", autostart: false },
    ],
    notify,
  });
  const fleet = await startFleet(manifest());
  const summary = () => hook.items.map(({ on, worker, count }) => `${on} ${worker} ${count}`).sort();
  scriptReplies(fleet, { status: 400, message: "old failure" }, "old report");
  for (const text of ["fails", "reports"]) await fleet.run(["send", "asks", text, "--wait"]);
  await fleet.run(["up", "broken"]);

  // A new rule learns what needs a person now, and nothing of the past.
  const on = ["blocked", "failed", "held", "budget", "report"];
  fleet.writeManifest(manifest([{ on, to: hook.origin, foldFor: 2 }]));
  expect((await hook.item(({ worker }) => worker === "broken")).text).toContain("NOT_SET");

  scriptReplies(fleet, { tools: [{ name: "message_clawa", args: { claw: "idle", message: "hi" } }] });
  await fleet.ok("send", "spends", "go");
  expect((await hook.item(({ on }) => on === "budget")).text).toContain("maxDailyTokens of 1 is spent");
  expect((await hook.item(({ on }) => on === "held")).text).toContain("orchestrator resume idle");

  scriptReplies(fleet, { status: 400, message: "new failure" }, "first", "second", "third", bash("make"));
  const ask = async (text) => {
    const { messages } = await fleet.client.call("send", { to: ["asks"], text });
    await fleet.client.call("wait", { id: messages[0].id });
  };
  await ask("fails");
  expect((await hook.item(({ on, worker }) => on === "failed" && worker === "asks")).text).toContain("new failure");
  await ask("1");
  await hook.item(({ text }) => text === "first");
  // While the webhook is down, however long these take, they can only wait together.
  hook.status = 503;
  await ask("2");
  await ask("3");
  await fleet.client.call("send", { to: ["asks"], text: "build" });
  await fleet.untilStatus(({ notices }) => notices.length > 0);
  await fleet.until("asks", "blocked");

  await kill(await supervisorPid(fleet));
  hook.status = 200;
  await fleet.until("asks", "blocked");
  await fleet.until("spends", "blocked");
  expect((await hook.item(({ on }) => on === "blocked")).text).toMatch(/bash: make; `orchestrator approve/);
  expect((await hook.item(({ count }) => count === 2)).text).toBe("third");

  // Whatever the restart had stirred up would be told no later than this.
  scriptReplies(fleet, "last");
  await fleet.ok("deny", (await fleet.json("approvals"))[0].id);
  await hook.item(({ text }) => text === "last");
  expect(summary()).toEqual([
    "blocked asks 1",
    "budget spends 1",
    "failed asks 1",
    "failed broken 1",
    "held idle 1",
    "report asks 1",
    "report asks 1",
    "report asks 2",
  ]);
});

test("a command that fails is run three times for one notification, and the next still comes", async () => {
  const fleet = await prepareFleet({
    workers: ["first", "second"].map((id) => ({ id, autostart: false, env: { KEY: "${NOT_SET}" } })),
    notify: [{ to: 'command: echo "$NOTIFY_WORKER" >> runs; [ "$NOTIFY_WORKER" = second ]' }],
  });
  const untilRuns = (count) =>
    poll(
      () => `${count} runs`,
      async () => (await written(fleet, "runs")).split("\n").length > count,
    );
  await fleet.run(["up", "first"]);
  await untilRuns(3);
  expect((await fleet.status()).notices).toEqual(["Can't notify the command: it exited with 1."]);
  await fleet.run(["up", "second"]);
  await untilRuns(4);
  expect(await written(fleet, "runs")).toBe("first\nfirst\nfirst\nsecond\n");
});

test("a fleet that uses neither Discord nor notify loads neither, and one that uses notify loads only that", async () => {
  const fleet = await prepareFleet({ workers: [{ id: "a", autostart: false }] });
  const log = join(fleet.home, "loaded");
  const spy = `const fs = require("fs");
  require("module").registerHooks?.({ load(url, context, next) {
    fs.appendFileSync(${JSON.stringify(log)}, url + "\\n");
    return next(url, context);
  } });`;
  fleet.env.NODE_OPTIONS = `--require ${fleet.write(join(fleet.home, "spy.cjs"), spy)}`;
  await fleet.ok("up");
  await fleet.ok("status");
  expect(readFileSync(log, "utf8")).toContain("supervisor.cjs");
  expect(readFileSync(log, "utf8")).not.toMatch(/(discord|notify)\.mjs/);

  fleet.writeManifest({ workers: [{ id: "a", autostart: false }], notify: [{ to: "bell" }] });
  await poll(
    () => "the notifier",
    () => readFileSync(log, "utf8").includes("notify.mjs"),
  );
  expect(readFileSync(log, "utf8")).not.toContain("discord.mjs");
});
