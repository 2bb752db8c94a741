import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, kill, NEVER, scriptReplies, supervisorPid } from "../recovery/helpers.ts";
import { echo, type Fleet, gate, startFleet } from "../rig/index.ts";
import { sendJson } from "../web/stand-ins.ts";
import { CHANNEL, OTHER_CHANNEL, OWNER, STRANGER, startDiscord, TOKEN } from "./stand-in.ts";

const asked = async (fleet: Fleet) =>
  (await fleet.client.call("queue", { all: true })).items
    .filter(({ from }) => from === "human")
    .map(({ text }) => text);

const tool = (name, args) => ({ tools: [{ name, args }] });

test("a worker converses in its channels", async () => {
  const discord = await startDiscord();
  discord.say("from before the fleet");
  const fleet = await startFleet(
    {
      workers: [
        { id: "a", discordEnabled: true, maxMediaSize: 100, restrictToWorkspace: false },
        { id: "b", autostart: false },
      ],
      discord: { ...discord.settings, token: "${BOT}", channels: { [CHANNEL]: "a", [OTHER_CHANNEL]: "a" } },
    },
    { env: { BOT: TOKEN } },
  );
  /** Says it, and gives the posts from then up to the one that holds `last`. */
  async function exchange(text, last, options?) {
    const before = discord.posts.length;
    discord.say(text, options);
    await discord.until(() =>
      discord
        .texts()
        .slice(before)
        .some((content) => content.includes(last)),
    );
    return discord.texts().slice(before);
  }

  // Only a listed person is heard, and only once.
  await discord.until(() => discord.identifies);
  discord.say("a stranger", { author: { id: STRANGER } });
  discord.say("a bot", { author: { id: OWNER, bot: true } });
  discord.say("a pin", { type: 6 });
  discord.say("elsewhere", { channel: "720000000000000009" });
  const hello = discord.say("hello @everyone");
  discord.repeat(hello);
  expect(await discord.post("re: hello")).toMatchObject({
    channel: CHANNEL,
    content: "re: hello @everyone",
    allowed_mentions: { parse: [], replied_user: false },
    message_reference: { message_id: hello.id },
  });
  await exchange("second", "re: second", { channel: OTHER_CHANNEL });
  expect(await asked(fleet)).toEqual(["hello @everyone", "second"]);

  // Both replies were reports too, yet each is posted once. Other turns report to the first channel.
  await fleet.ok("send", "a", "briefing", "--wait");
  await discord.post("re: briefing");
  expect(await fleet.json("reports")).toHaveLength(3);
  expect(discord.posts.map(({ channel, content }) => [channel, content])).toEqual([
    [CHANNEL, "re: hello @everyone"],
    [OTHER_CHANNEL, "re: second"],
    [CHANNEL, "re: briefing"],
  ]);
  scriptReplies(fleet, tool("message_main_claw", { message: "all green" }), "all green");
  discord.say("report it");
  expect(await exchange("next", "re: next")).toEqual(["all green", "re: next"]);

  // What the worker makes of another lane's answer goes to whoever asked.
  const steps = { delegate: tool("message_clawa", { claw: "b", message: "count" }), count: "three" };
  fleet.server.script = ({ last }) =>
    last.role === "tool"
      ? "asked b"
      : last.text.endsWith("three")
        ? "b says three"
        : steps[last.text.split("\n").at(-1) as string];
  expect(await exchange("delegate", "b says three", { channel: OTHER_CHANNEL })).toEqual(["asked b", "b says three"]);
  expect(discord.posts.at(-1).channel).toBe(OTHER_CHANNEL);

  const code = `\`\`\`js\n${"let x = 1;\n".repeat(150)}\`\`\``;
  scriptReplies(fleet, `${"word ".repeat(200)}\n${code}`, "line\n".repeat(20_000));
  expect(await exchange("long", "let x")).toEqual(["word ".repeat(200), code]);
  expect(await exchange("endless", "more characters. `orchestrator wait ")).toHaveLength(20);

  scriptReplies(fleet);
  await exchange("read this", "re: read this", { files: { "../notes.txt": "the attached words" } });
  const attachments = join(fleet.root, ".pi/clawas/lanes/a/attachments");
  const [folder] = readdirSync(attachments);
  expect(readFileSync(join(attachments, folder, ".._notes.txt"), "utf8")).toBe("the attached words");
  await exchange("big", "Not taken: big.txt is larger than the worker's maxMediaSize of 100", {
    files: { "big.txt": "x".repeat(101) },
  });
  const understated = discord.say("", { author: { id: STRANGER }, files: { "lie.txt": "x".repeat(101) } }).attachments;
  await exchange("small", "Not taken: lie.txt is larger", { attachments: [{ ...understated[0], size: 1 }] });
  discord.down = true;
  discord.say("patient", { files: { "late.txt": "worth the wait" } });
  await fleet.untilStatus(({ notices }) => notices.join().includes("late.txt could not be downloaded: HTTP 503"));
  discord.down = false;
  await discord.post("re: patient");
  await exchange("", "Not taken: The message is empty.");

  scriptReplies(fleet, { status: 503, message: "overloaded" }, "recovered");
  expect(await exchange("flaky", "recovered")).toEqual([
    expect.stringMatching(/^This waits for `a` \(backoff: .*overloaded/),
    "recovered",
  ]);

  scriptReplies(fleet, { status: 400, message: "no such model" }, NEVER);
  expect(await exchange("doomed", "This failed")).toEqual([
    expect.stringMatching(/no such model.*\n`orchestrator retry \w+`/s),
  ]);
  discord.say("slow");
  await fleet.server.request("slow");
  expect(await exchange("!status", "a: working")).toEqual([
    expect.stringMatching(/^```\na: working, unconfined.*\nb: idle\n```$/),
  ]);
  await fleet.ok("interrupt", "a");
  await discord.post("This was cancelled. The turn was interrupted.");

  // The token is neither in an unsandboxed command's environment nor in the lane's own, nor in what is stored.
  fleet.server.script = ({ last }) => (last.role === "tool" ? "looked" : bash("env; ps eww -p $PPID"));
  await exchange("look", "looked");
  expect(fleet.server.requests.at(-1)?.last.text).toContain(`HOME=${fleet.home}`);
  expect(
    JSON.stringify([fleet.server.requests.at(-1)?.body, await fleet.events(), await fleet.status()]),
  ).not.toContain(TOKEN);

  await fleet.ok("down", "a");
  await exchange("anyone?", "Queued, but a is stopped: mail waits for `orchestrator up a`");
  expect(discord.identifies).toBe(1);
});

test("nothing is lost or doubled when the gateway, Discord or the supervisor is away", async () => {
  const discord = await startDiscord();
  const manifest = (title) => ({
    workers: [
      { id: "a", discordEnabled: true },
      { id: "b", title, autostart: false },
    ],
    discord: { ...discord.settings, channels: { [CHANNEL]: "a" } },
  });
  const fleet = await startFleet(manifest("B"));
  await discord.until(() => discord.identifies);

  // An edit elsewhere leaves the connection alone, and a cut one is resumed.
  fleet.writeManifest(manifest("Bee"));
  await fleet.until("b", ({ title }) => title === "Bee");
  discord.drop();
  discord.say("1");
  await discord.post("re: 1");
  expect([discord.identifies, discord.resumes]).toEqual([1, 1]);

  // Discord goes down during a turn, and the session with it. More than a page is written meanwhile.
  const held = gate();
  fleet.server.script = (request) => (request.last.text === "2" ? held.hold("re: 2") : echo(request));
  discord.say("2");
  await fleet.server.request("2");
  discord.down = true;
  discord.drop({ forget: true });
  held.open();
  await fleet.untilStatus(
    ({ notices }) => /can't write to channel/.test(notices.join()) && /not connected/.test(notices.join()),
  );
  discord.say("3");
  for (let count = 0; count < 120; count++) discord.say("chatter", { author: { id: STRANGER } });
  discord.say("4");
  await kill(await supervisorPid(fleet));
  discord.down = false;
  await discord.post("re: 4");
  expect((await fleet.status()).notices).toEqual([]);

  // Discord takes a post, and the supervisor dies before it hears so, for longer than a nonce lasts. Then one is
  // told to wait, and the next is the same text as the one before it.
  discord.knowsNonces = false;
  discord.mishaps.push(
    (_, post) => post(),
    (response) => sendJson(response, 429, { retry_after: 0.2, global: false }, { "retry-after": "0.2" }),
  );
  discord.say("5");
  await discord.post("re: 5");
  await kill(await supervisorPid(fleet));
  discord.say("6");
  await discord.post("re: 6");
  discord.mishaps.push((response) => response.destroy());
  discord.say("6");
  await discord.until(() => discord.texts().filter((text) => text === "re: 6").length === 2);

  // A post that Discord will never take is replaced by word of that, and holds up no other.
  const refuse = (response) => sendJson(response, 400, { code: 200000, message: "Blocked by AutoMod" });
  discord.mishaps.push(refuse, refuse);
  discord.say("7");
  await fleet.event(({ detail }) => detail.includes("dropped: Blocked by AutoMod"));
  await fleet.ok("down");
  await discord.until(() => discord.clients.size === 0);
  discord.say("8");
  await fleet.ok("up");
  await discord.post("re: 8");

  expect(await asked(fleet)).toEqual([..."123456678"]);
  expect(discord.texts()).toEqual([
    ...[..."1234566"].map((number) => `re: ${number}`),
    expect.stringContaining("Discord refused a message here (Blocked by AutoMod)"),
    "re: 8",
  ]);
});

test("approvals are announced once and answered by listed users only, and a pool that sleeps has a channel too", async () => {
  const discord = await startDiscord();
  const schedules = [{ cron: "0 9 1 1 *", prompt: "brief me" }];
  const fleet = await startFleet({
    workers: [
      { id: "a", discordEnabled: true, permissionMode: "default" },
      { id: "team", replicas: 2, autostart: false, sleepAfter: 0.2, discordEnabled: true, schedules },
    ],
    discord: { ...discord.settings, channels: { [CHANNEL]: "a", [OTHER_CHANNEL]: "team" } },
  });
  fleet.server.script = ({ last }) => (last.role === "tool" ? `result: ${last.text}` : bash(last.text));
  discord.say("echo ran # ```\u202e");
  const { content } = await discord.post("asks to use");
  const [{ id }] = await fleet.json("approvals");
  expect(content).toBe(
    `\`a\` asks to use \`bash\`:\n\`\`\`\necho ran # \`\u200b\`\u200b\`<U+202e>\n\`\`\`\n\`!approve ${id}\` or \`!deny ${id}\``,
  );

  await kill(await supervisorPid(fleet));
  await fleet.until("a", "blocked");
  discord.say(`!deny ${id}`, { author: { id: STRANGER } });
  discord.say("!approve 0123456789");
  discord.say(`!approve ${id}`);
  await discord.post("result: ran");
  expect(discord.texts().slice(1, 2)).toEqual([expect.stringContaining("Not taken: No approval with that id waits")]);
  await discord.post(`Approved ${id} of \`a\`.`);
  expect(discord.posts).toHaveLength(4);
  await fleet.event(({ detail }) => detail === `user ${OWNER} approved ${id}`);

  // A subagent asks in its parent's channel.
  fleet.server.script = ({ last }) =>
    last.role === "tool"
      ? last.text
      : last.text === "hand on"
        ? tool("spawn_subagent", { task: "it" })
        : bash("echo again");
  discord.say("hand on");
  expect(await discord.post("echo again")).toMatchObject({ channel: CHANNEL, content: expect.stringMatching(/^`a\./) });
  discord.say("!approve");
  await discord.until(() => discord.texts().filter((text) => text.includes("echo again")).length === 2);
  discord.say(`!deny ${(await fleet.json("approvals"))[0].id}`);
  await discord.post("the person denied it");

  fleet.server.script = echo;
  discord.repeat(discord.say("anyone", { channel: OTHER_CHANNEL, files: { "a.txt": "words" } }));
  await discord.post("re: anyone");
  await fleet.untilStatus(({ workers }) => workers.some(({ id, state }) => id !== "a" && state === "sleeping"));
  await fleet.ok("schedule", "run", (await fleet.json("schedule", "list"))[0].id);
  await discord.post("re: brief me");
  expect(discord.posts.filter(({ channel }) => channel === OTHER_CHANNEL)).toHaveLength(2);
  expect((await asked(fleet)).filter((text) => text === "anyone")).toHaveLength(1);
});

test("a bad token, a missing intent and a wrong channel each give a reason, and no storm", async () => {
  const discord = await startDiscord();
  const manifest = (settings) => ({
    workers: [{ id: "a", discordEnabled: true }],
    discord: { ...discord.settings, channels: { [CHANNEL]: "a" }, ...settings },
  });
  const fleet = await startFleet(manifest({ token: "stale" }));
  const untilNotice = (text) => fleet.untilStatus(({ notices }) => notices.some((notice) => notice.includes(text)));

  await untilNotice("Discord refused the token");
  expect(await fleet.ok("send", "a", "goes on", "--wait")).toBe("re: goes on\n");
  expect(await fleet.ok("status")).toContain("Discord refused the token");
  expect((await fleet.run(["doctor"])).stdout).toMatch(/warning +fleet +Discord refused the token/);
  expect(discord.visits).toHaveLength(1);

  // The report has waited for a token that works.
  discord.intentGranted = false;
  fleet.writeManifest(manifest({}));
  const { notices } = await untilNotice("lacks the Message Content intent");
  expect(notices).toEqual([expect.stringContaining("The next try is at")]);
  await discord.post("re: goes on");
  discord.say("while it was deaf");
  await fleet.ok("send", "a", "still", "--wait");
  expect(discord.identifies).toBe(1);

  Object.assign(discord, { intentGranted: true, sessionsLeft: 3 });
  await fleet.ok("restart", "--supervisor");
  await untilNotice("nearly used up today's sessions");
  expect(discord.identifies).toBe(1);

  discord.sessionsLeft = 1000;
  fleet.writeManifest(manifest({ channels: { 404: "a", [CHANNEL]: "a" } }));
  await untilNotice("can't take messages from channel 404: Unknown Channel. Check the id");
  await discord.post("re: while it was deaf");

  // A second page of history is asked for only once all of the first has been dealt with.
  discord.down = true;
  fleet.writeManifest(manifest({ allowUsers: [] }));
  await untilNotice("no one is heard");
  const page = Array.from({ length: 100 }, () => discord.say("unheard"));
  discord.down = false;
  await discord.until(() =>
    discord.visits.some(({ url }) => page.some(({ id }) => id === url.searchParams.get("after"))),
  );
  expect(await asked(fleet)).toEqual(["goes on", "still", "while it was deaf"]);

  fleet.writeManifest({ workers: ["a"] });
  await discord.until(() => discord.clients.size === 0);
  expect((await fleet.status()).notices).toEqual([]);
});
