import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { echo, gate } from "../rig/index.ts";
import { ask, ended, laneOf, occupy, post, promptsIn, requestFor, sharedFleet } from "./helpers.ts";

const lanes = ["a", "b", "c", "d"];
const fleet = await sharedFleet({ workers: lanes });
beforeAll(async () => void (await fleet.ok("up")));

test("200 messages from 4 senders to 4 lanes arrive once, in each sender's order, each with its own reply", async () => {
  const textsOf = (sender) => Array.from({ length: 50 }, (_, n) => `sender ${sender} message ${n}`);
  const laneFor = (sender, n) => lanes[(sender + n) % lanes.length];
  const senders = [0, 1, 2, 3];
  await Promise.all(
    senders.map(async (sender) => {
      const ids = [];
      for (const [n, text] of textsOf(sender).entries()) {
        if (n % 10 === 9) expect(await fleet.ok("send", laneFor(sender, n), "--wait", text)).toBe(`re: ${text}\n`);
        else ids.push((await fleet.json("send", laneFor(sender, n), text)).id);
      }
      const messages = await fleet.json("wait", ...ids);
      expect(messages.map(({ id }) => id)).toEqual(ids);
      for (const { text, reply } of messages) expect(reply).toBe(`re: ${text}`);
    }),
  );

  expect(fleet.server.requests).toHaveLength(200);
  for (const lane of lanes) {
    const seen = promptsIn(fleet.server.requests.findLast((request) => laneOf(request) === lane));
    const stored = fleet.transcripts(lane)[0].filter(({ type }) => type === "custom_message");
    expect(stored.map(({ content }) => content)).toEqual(seen);
    for (const sender of senders) {
      const sent = textsOf(sender).filter((_, n) => laneFor(sender, n) === lane);
      expect(seen.filter((text) => text.startsWith(`sender ${sender} `))).toEqual(sent);
    }
  }
});

test("a message is answered while a person has half a line typed, and the half line stays", async () => {
  await fleet.type("a", "half a li");
  await fleet.untilScreen("a", "half a li");
  expect(await fleet.ok("send", "a", "--wait", "meanwhile")).toBe("re: meanwhile\n");
  expect(await fleet.untilScreen("a", "re: meanwhile")).toContain("half a li");
  expect(JSON.stringify(fleet.server.requests.map(({ body }) => body))).not.toContain("half a li");

  await fleet.type("a", "ne");
  await fleet.press("a", "Enter");
  expect((await fleet.server.request("half a li")).last.text).toBe("half a line");
  await fleet.untilScreen("a", "re: half a line");
});

test("a message waits for a turn that a person typed, and gets its own reply", async () => {
  const held = gate();
  fleet.server.script = (request) => (request.last.text === "typed" ? held.hold("for the typist") : echo(request));
  await fleet.type("b", "typed");
  await fleet.press("b", "Enter");
  await fleet.until("b", "working");
  const id = await post(fleet, "b", "sent");
  held.open();
  expect((await ended(fleet, id)).reply).toBe("re: sent");
  expect((await fleet.server.request("sent")).messages.at(-2).text).toBe("for the typist");
});

test("a message reaches a pane that is in copy mode", async () => {
  const { pane } = await fleet.worker("b");
  await fleet.tmux("copy-mode", "-t", pane);
  expect((await ask(fleet, "b", "while scrolling")).reply).toBe("re: while scrolling");
  expect(await fleet.tmux("display-message", "-p", "-t", pane, "#{pane_in_mode}")).toBe("1\n");
  await fleet.tmux("send-keys", "-t", pane, "-X", "cancel");
});

test("a message sent at the instant a turn ends is not left in the queue", async () => {
  for (let n = 0; n < 20; n++) expect((await ask(fleet, "c", `turn ${n}`)).reply).toBe(`re: turn ${n}`);
});

test.each([
  ["quotes and shell syntax", `"double" 'single' \`touch ran\` $(touch ran) \\ #{pane_id};`],
  ["newlines and spaces", "  one\n\n\ttwo\r\nthree \n"],
  ["emoji and line separators", "👩‍👩‍👧 日本語 a\u2028b\u2029c"],
  ["a leading slash", "/quit"],
  ["a leading exclamation mark", "!touch ran"],
  ["a leading dash", "- fix the tests"],
  ["a file mention", "@/etc/hostname"],
])("a prompt with %s reaches the model as typed", async (_, text) => {
  const { pid } = await fleet.worker("c");
  expect(await fleet.json("send", "c", "--wait", text)).toMatchObject({ text, state: "done" });
  expect(fleet.server.requests.map(({ last }) => last.text)).toEqual([text]);
  expect((await fleet.worker("c")).pid).toBe(pid);
  expect([existsSync(join(fleet.root, "ran")), existsSync(join(fleet.root, "c", "ran"))]).toEqual([false, false]);
});

test("text that looks like an option goes after --", async () => {
  const refused = await fleet.run(["send", "c", "--verbose"]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("after --") });
  expect(await fleet.ok("send", "c", "--wait", "--", "--json", "-x")).toBe("re: --json -x\n");
});

test("escape sequences reach the model, and act on neither the pane nor the sender's terminal", async () => {
  const text = "before \x1b]2;retitled\x07 \x1b[2J \x9b31m \x03 after";
  const printed = await fleet.ok("send", "c", "--wait", text);
  expect(fleet.server.requests[0].last.text).toBe(text);
  await fleet.untilScreen("c", /re: before .*after/);
  const { pane } = await fleet.worker("c");
  expect(await fleet.tmux("display-message", "-p", "-t", pane, "#{pane_title}")).not.toContain("retitled");
  const views = [["logs"], ["reports"], ["queue", "--all"], ["peek"], ["reports", "--json"]];
  for (const output of [printed, ...(await Promise.all(views.map((view) => fleet.ok(...view, "c"))))]) {
    expect(output).toContain("before");
    expect(output).not.toMatch(/[^\P{Cc}\n\t]/u);
  }
});

test("a prompt of 200 KB from stdin arrives whole, as one message", async () => {
  const text = `a line with "quotes" and 🎉\n`.repeat(7000);
  fleet.server.script = () => "read";
  const result = await fleet.run(["send", "d", "--wait", "--fresh", "-"], { input: text });
  expect(result).toEqual({ code: 0, stdout: "read\n", stderr: "" });
  expect(promptsIn(fleet.server.requests[0]).map((prompt) => prompt === text)).toEqual([true]);
});

test.each([
  ["can't fit the model's context", "word ".repeat(200_000), /context holds 128000/],
  ["is past the frame limit", "x".repeat(9 * 1024 * 1024), /limit of 8 MiB/],
  ["is past the frame limit once escaped", '"'.repeat(5 * 1024 * 1024), /limit of 8 MiB/],
  ["is not UTF-8", Uint8Array.of(0x68, 0xff, 0xfe), /not UTF-8/],
  ["is blank", " \n", /empty/],
])("a prompt that %s is refused at once, and the lane goes on", async (_, input, why) => {
  const result = await fleet.run(["send", "b", "-"], { input });
  expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(why) });
  await requestFor(fleet, "b", "still there?");
  expect(fleet.server.requests).toHaveLength(1);
});

test("several recipients' replies are printed in the order named, whichever ends first", async () => {
  const held = gate();
  const before = await fleet.cursor();
  fleet.server.script = (request) => (laneOf(request) === "b" ? held.hold("from b") : "from a");
  const sending = fleet.spawn(["send", "b,a", "--wait", "who", "is", "there"]);
  await fleet.event(({ type, worker }) => type === "done" && worker === "a", before);
  held.open();
  expect(await sending.ok()).toBe("── b\nfrom b\n── a\nfrom a\n");
  expect(fleet.server.requests.map(({ last }) => last.text)).toEqual(["who is there", "who is there"]);
});

test("@all reaches every lane once", async () => {
  fleet.server.script = laneOf;
  const messages = await fleet.json("send", "@all,a", "--wait", "roll call");
  expect(messages).toMatchObject(
    lanes.map((id) => ({ from: "human", to: id, reply: id, cutOffBy: null, error: null })),
  );
});

test("--steer joins the running turn ahead of the queue, and shares its reply", async () => {
  const job = await occupy(fleet, "a");
  const queued = await post(fleet, "a", "afterwards");
  const before = await fleet.cursor();
  const steer = await fleet.json("send", "a", "--steer", "go left");
  await fleet.event(({ type, message }) => type === "running" && message === steer.id, before);
  // The lane shows nothing for a waiting steer. Its answer to a key press shows that it has read its socket since.
  await fleet.type("a", "§");
  await fleet.untilScreen("a", "§");
  await fleet.press("a", "BSpace");
  job.release();
  const replies = (await fleet.json("wait", job.id, steer.id, queued)).map(({ reply }) => reply);
  expect(replies).toEqual(["re: go left", "re: go left", "re: afterwards"]);
});

test("--steer to an idle lane starts a turn", async () => {
  expect(await fleet.ok("send", "a", "--steer", "--wait", "go right")).toBe("re: go right\n");
});

test("--fresh starts a new conversation when its turn comes, and keeps the old transcript", async () => {
  const job = await occupy(fleet, "a");
  const { id } = await fleet.json("send", "a", "--fresh", "clean slate");
  job.release();
  expect(await fleet.ok("wait", job.id, id)).toMatch(/finished\n.*\nre: clean slate\n$/);
  expect(promptsIn(await requestFor(fleet, "a", "and then"))).toEqual(["clean slate", "and then"]);
  expect(fleet.transcripts("a")).toHaveLength(2);
});

test("--id makes a repeat harmless for each recipient, and refuses another text", async () => {
  const send = (to) => fleet.json("send", to, "--wait", "--id", "deploy-7", "deploy");
  const [first, racing] = await Promise.all([send("a"), send("a")]);
  expect(racing).toEqual(first);
  expect(await send("a,b")).toMatchObject([first, { to: "b", reply: "re: deploy" }]);
  const other = await fleet.run(["send", "c,a", "--id", "deploy-7", "roll back"]);
  expect(other).toMatchObject({ code: 2, stderr: expect.stringContaining("deploy-7") });
  await ask(fleet, "c", "nothing before this");
  expect(fleet.server.requests.map(({ last }) => last.text)).toEqual(["deploy", "deploy", "nothing before this"]);
});
