import { expect, test } from "vitest";
import { gate, prepareFleet, startFleet } from "../rig/index.ts";
import {
  ask,
  delivered,
  enter,
  kill,
  killLane,
  lastRequest,
  pids,
  prompts,
  replyTo,
  scriptReplies,
  send,
  startTurn,
  supervisorPid,
  untilReplaced,
  writeExtension,
} from "./helpers.ts";

async function switchConversation(fleet, act) {
  const before = await fleet.cursor();
  await act();
  await fleet.event(({ type }) => type === "conversation", before);
}

test("a typed prompt shows as working, and mail waits for its turn to end", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const held = gate();
  scriptReplies(fleet, held.hold("for the person"));
  await enter(fleet, "coder", "a typed question");
  await fleet.until("coder", "working");

  const id = await send(fleet, "coder", "mail");
  expect(await fleet.json("queue")).toMatchObject([{ id, state: "queued" }]);
  held.open();

  expect(await replyTo(fleet, id)).toBe("re: mail");
  expect(prompts(lastRequest(fleet))).toEqual(["a typed question", "mail"]);
  await fleet.until("coder", "idle");
});

test("Esc cancels the running message for good, and the queue moves on", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const { id } = await startTurn(fleet, "coder");
  const next = await send(fleet, "coder", "next");

  await fleet.press("coder", "Escape");

  expect(await fleet.run(["wait", id])).toMatchObject({ code: 1, stderr: expect.stringContaining("cancelled") });
  expect(await replyTo(fleet, next)).toBe("re: next");
  await fleet.until("coder", "idle");
  expect(fleet.server.requests).toHaveLength(2);
});

test("/new cancels the running message, and the new conversation is the one that survives a crash", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const { id } = await startTurn(fleet, "coder");
  const next = await send(fleet, "coder", "next");

  await switchConversation(fleet, () => enter(fleet, "coder", "/new"));

  expect(await fleet.run(["wait", id])).toMatchObject({ code: 1, stderr: expect.stringContaining("cancelled") });
  expect(await replyTo(fleet, next)).toBe("re: next");
  await killLane(fleet, "coder");
  await ask(fleet, "coder", "after the crash");
  expect(prompts(lastRequest(fleet))).toEqual(["next", "after the crash"]);
  expect(delivered(fleet, "coder").flat().sort()).toEqual(["after the crash", "next", "the long task"]);
});

test("/resume takes mail to the chosen conversation, after a crash too", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  await ask(fleet, "coder", "about zebras");
  await fleet.ok("send", "coder", "about something else", "--fresh", "--wait");

  await switchConversation(fleet, async () => {
    await enter(fleet, "coder", "/resume");
    await fleet.untilScreen("coder", "Resume Session");
    await fleet.type("coder", '"zebras"');
    await fleet.untilScreen("coder", /"zebras".*›/s);
    await fleet.press("coder", "Enter");
  });

  await ask(fleet, "coder", "more");
  await killLane(fleet, "coder");
  await ask(fleet, "coder", "and more");
  expect(prompts(lastRequest(fleet))).toEqual(["about zebras", "more", "and more"]);
});

test("/reload keeps the process, the conversation and the tools", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const before = await pids(fleet);
  await ask(fleet, "coder", "before");

  await enter(fleet, "coder", "/reload");
  await ask(fleet, "coder", "during");
  await fleet.untilScreen("coder", "Reloaded");
  await ask(fleet, "coder", "after");

  expect(prompts(lastRequest(fleet))).toEqual(["before", "during", "after"]);
  expect(lastRequest(fleet).tools).toContain("message_clawa");
  expect(await fleet.until("coder", "idle")).toMatchObject({ pid: before.coder });
});

test.each([
  ["/quit", (fleet) => enter(fleet, "coder", "/quit")],
  ["closing the window", async (fleet) => fleet.tmux("kill-window", "-t", (await fleet.worker("coder")).pane)],
])("after %s the lane starts again in the same conversation, and its turn resumes", async (_, leave) => {
  const fleet = await startFleet({ workers: ["coder"] });
  const { coder } = await pids(fleet);
  const { id } = await startTurn(fleet, "coder");
  const next = await send(fleet, "coder", "next");

  await leave(fleet);

  expect(await fleet.json("wait", id)).toMatchObject({ state: "done" });
  expect(await replyTo(fleet, next)).toBe("re: next");
  await untilReplaced(fleet, "coder", coder);
  expect(delivered(fleet, "coder")).toEqual([["the long task", "next"]]);
  await fleet.untilScreen("coder", "re: next");
});

test("a dialog makes the lane blocked, across a new supervisor too, and mail neither answers nor passes it", async () => {
  const fleet = await prepareFleet();
  const extension = writeExtension(
    fleet,
    `pi.registerCommand("deploy", { handler: async (_, { ui }) => ui.notify("answered " + await ui.confirm("Really deploy?", "")) });`,
  );
  fleet.writeManifest({ workers: [{ id: "coder", extensions: [extension] }] });
  await fleet.ok("up");
  await enter(fleet, "coder", "/deploy");
  const blocked = { reason: expect.stringContaining("Really deploy?"), needsPerson: true };
  expect(await fleet.until("coder", "blocked")).toMatchObject(blocked);

  const waiting = fleet.spawn(["send", "coder", "yes", "--wait"]);
  await waiting.untilOutput("blocked");
  await kill(await supervisorPid(fleet));
  expect(await fleet.until("coder", "blocked")).toMatchObject({ ...blocked, queued: 1 });
  expect(fleet.server.requests).toEqual([]);

  await fleet.press("coder", "Escape");
  expect(await waiting.ok()).toBe("re: yes\n");
  await fleet.untilScreen("coder", "answered false");
});

test("a message sent during /compact waits for it, and is answered", async () => {
  const fleet = await startFleet(({ apiBase }) => ({
    modelList: [{ modelName: "small", model: "openai/m", apiBase, apiKey: "key", contextWindow: 32_000 }],
    workers: [{ id: "coder", model: "small" }],
  }));
  scriptReplies(fleet, "noted", "noted", "noted");
  for (const word of ["one ", "two ", "six "]) await ask(fleet, "coder", word.repeat(5000));
  const held = gate();
  fleet.server.script = ({ last }) => (last.text === "mail" ? "re: mail" : held.hold("the summary"));
  await enter(fleet, "coder", "/compact");
  await fleet.until("coder", ({ state, reason }) => state === "working" && reason === "compacting");

  const id = await send(fleet, "coder", "mail");
  held.open();

  expect(await replyTo(fleet, id)).toBe("re: mail");
  expect(prompts(lastRequest(fleet))[0]).toContain("the summary");
  expect(delivered(fleet, "coder")[0].slice(3)).toEqual(["mail"]);
  await fleet.until("coder", "idle");
});
