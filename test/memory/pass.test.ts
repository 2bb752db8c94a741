import { expect, test } from "vitest";
import { ask, bash, enter, killLane, NEVER, replyTo, send, untilReplaced } from "../recovery/helpers.ts";
import { gate, startFleet } from "../rig/index.ts";
import { bulk, filling, isPass, isSummary, kinds, withWindow } from "./pass-helpers.ts";

const remember = (text) => ({ tools: [{ name: "remember", args: { text } }] });
const passEvents = async (fleet) =>
  (await fleet.events()).filter(({ type }) => type === "memoryPass").map(({ detail }) => detail);

test.each([32_000, 128_000, 1_000_000])(
  "on a window of %i, one pass comes before each of three compactions",
  async (window) => {
    const fleet = await startFleet(withWindow(window));
    const full = window - 2000;
    fleet.server.script = (request) => {
      if (isSummary(request)) return "a summary";
      if (isPass(request)) return filling(full, { text: "done" });
      return request.last.text === "fill up"
        ? filling(full, { text: "the answer" })
        : filling(100, { text: bulk(window) });
    };
    for (let cycle = 0; cycle < 3; cycle++) {
      for (const text of ["one", "two"]) await ask(fleet, "coder", text);
      expect(await ask(fleet, "coder", "fill up")).toBe("the answer");
    }
    const cycle = ["turn", "turn", "turn", "pass", "summary"];
    expect(kinds(fleet)).toEqual([...cycle, ...cycle, ...cycle]);
    expect((await fleet.json("reports")).map(({ text }) => text)).not.toContain("done");
  },
);

test("at 50% the pass comes once, shows five recent memories, stays hidden, and a new conversation rearms it", async () => {
  const fleet = await startFleet(withWindow(128_000, { clawa: { memoryPass: { triggerPercent: 50 } } }));
  for (let fact = 1; fact <= 6; fact++) await fleet.ok("memory", "add", `fact number ${fact}`);
  fleet.server.script = (request) =>
    filling(isPass(request) ? 64_500 : Number(request.last.text), { text: isPass(request) ? "" : "ok" });
  for (const tokens of ["63000", "64000", "70000", "90000"]) await ask(fleet, "coder", tokens);
  expect(kinds(fleet)).toEqual(["turn", "turn", "pass", "turn", "turn"]);
  expect((await fleet.server.request(isPass)).last.text.match(/fact number \d/g)?.sort()).toEqual(
    [2, 3, 4, 5, 6].map((fact) => `fact number ${fact}`),
  );
  expect(await fleet.screen("coder")).not.toContain("Memory pass");
  await fleet.ok("send", "coder", "--fresh", "--wait", "65000");
  expect(kinds(fleet).slice(5)).toEqual(["turn", "pass"]);
});

test("a pass cuts into a tool loop before compaction, the task goes on, and another lane recalls the fact after a reboot", async () => {
  const fleet = await startFleet({ ...withWindow(128_000), workers: ["coder", "other"] });
  const replies = [
    filling(100, { text: bulk(128_000) }),
    filling(100, { text: bulk(128_000) }),
    filling(120_000, bash("echo step")),
    filling(120_100, remember("the deploy key rotates on Fridays")),
    filling(120_200, { text: "done" }),
    filling(100, { text: "the real answer" }),
  ];
  fleet.server.script = (request) => (isSummary(request) ? "a summary" : (replies.shift() ?? "spare"));
  for (const text of ["one", "two"]) await ask(fleet, "coder", text);
  expect(await ask(fleet, "coder", "the task")).toBe("the real answer");
  expect(kinds(fleet).slice(2)).toEqual(["turn", "pass", "turn", "summary", "turn"]);

  await fleet.killAll();
  await fleet.ok("up");
  fleet.server.script = ({ last }) =>
    last.role === "tool" ? last.text : { tools: [{ name: "recall", args: { query: "deploy key" } }] };
  expect(await ask(fleet, "other", "when?")).toContain("rotates on Fridays");
});

test.each(["after its reply", "in the middle of its task"])(
  "a crash in a pass %s neither doubles nor skips it",
  async (when) => {
    const fleet = await startFleet(withWindow(128_000, { clawa: { memoryPass: { triggerPercent: 50 } } }));
    const first = when === "after its reply" ? { text: "the answer" } : bash("true");
    const replies = [filling(70_000, first), NEVER, remember("kept"), "done", "the answer"];
    fleet.server.script = () => replies.shift() ?? "spare";
    const id = await send(fleet, "coder", "the task");
    await fleet.server.request(isPass);
    const pid = await killLane(fleet, "coder");
    expect(await replyTo(fleet, id)).toBe("the answer");
    await untilReplaced(fleet, "coder", pid);
    expect(fleet.transcripts("coder")[0].filter(({ customType }) => customType === "clawa-memory-pass")).toHaveLength(
      1,
    );
    expect(await fleet.json("memory", "list")).toMatchObject([{ text: "kept" }]);
    expect((await fleet.json("reports")).map(({ text }) => text)).toEqual(["the answer"]);
  },
);

test("where remember is denied the pass is skipped, and an event says so once", async () => {
  const fleet = await startFleet(
    withWindow(128_000, { clawa: { memoryPass: { triggerPercent: 50 } } }, { toolsDenied: ["remember"] }),
  );
  fleet.server.script = () => filling(70_000);
  for (const text of ["one", "two"]) await ask(fleet, "coder", text);
  expect(kinds(fleet)).toEqual(["turn", "turn"]);
  expect(await passEvents(fleet)).toEqual([expect.stringMatching(/^skipped.*toolsDenied/)]);
});

test("a pass that never stops calling tools is ended, and the reply stands", async () => {
  const fleet = await startFleet(withWindow(128_000, { clawa: { memoryPass: { triggerPercent: 50 } } }));
  fleet.server.script = ({ last }) => filling(70_000, last.text === "the task" ? { text: "the answer" } : bash("true"));
  expect(await fleet.json("send", "coder", "the task", "--wait")).toMatchObject({
    reply: "the answer",
    cutOffBy: null,
  });
  expect(fleet.server.requests).toHaveLength(10);
});

test("a manual compaction is not held up by a pass", async () => {
  const fleet = await startFleet(withWindow(128_000));
  fleet.server.script = (request) => (isSummary(request) ? "a summary" : filling(100, { text: bulk(128_000) }));
  for (const text of ["one", "two", "three"]) await ask(fleet, "coder", text);
  await fleet.type("coder", "/compact");
  await fleet.press("coder", "Enter");
  await fleet.server.request(isSummary);
  expect(kinds(fleet)).toEqual(["turn", "turn", "turn", "summary"]);
});

test("a pass that falls due between two turns does not take the place of the next reply", async () => {
  const fleet = await startFleet(withWindow(128_000));
  const passing = (request) => request.messages.slice(-2).some(({ text }) => text.startsWith("[Memory pass]"));
  fleet.server.script = (request) => {
    if (isSummary(request)) return "a summary";
    return filling(70_000, {
      text: passing(request) && !request.last.text.includes("is over") ? "done" : bulk(128_000),
    });
  };
  for (const text of ["one", "two", "three"]) await ask(fleet, "coder", text);
  const { pid } = await fleet.worker("coder");
  fleet.writeManifest(withWindow(128_000, {}, { tokenBudget: 60_000 }));
  await untilReplaced(fleet, "coder", pid);
  expect(await ask(fleet, "coder", "four")).toMatch(/^lorem/);
  expect(kinds(fleet).slice(3, 6)).toEqual(["pass", "summary", "turn"]);
});

test("what the person types into a pass ends it, and compaction is no longer held up", async () => {
  const fleet = await startFleet(withWindow(128_000));
  const held = gate();
  const replies = [
    filling(100, { text: bulk(128_000) }),
    filling(100, { text: bulk(128_000) }),
    filling(120_000, bash("true")),
    held.hold(filling(120_100, remember("kept"))),
    filling(120_200, bash("true")),
    filling(100, { text: "the answer" }),
  ];
  fleet.server.script = (request) => (isSummary(request) ? "a summary" : (replies.shift() ?? "spare"));
  for (const text of ["one", "two"]) await ask(fleet, "coder", text);
  const id = await send(fleet, "coder", "the task");
  await fleet.server.request(isPass);
  await enter(fleet, "coder", "and hurry");
  await fleet.untilScreen("coder", "Steering: and hurry");
  held.open();
  expect(await replyTo(fleet, id)).toBe("the answer");
  expect(kinds(fleet).slice(2)).toEqual(["turn", "pass", "turn", "summary", "turn"]);
});

test("a steer that the person has typed is answered before a pass begins", async () => {
  const fleet = await startFleet(withWindow(128_000, { clawa: { memoryPass: { triggerPercent: 50 } } }));
  const held = gate();
  const replies = [held.hold(filling(70_000, bash("true"))), filling(70_100, { text: "the answer" })];
  fleet.server.script = () => replies.shift() ?? "done";
  const id = await send(fleet, "coder", "the task");
  await fleet.server.request("the task");
  await enter(fleet, "coder", "and hurry");
  await fleet.untilScreen("coder", "Steering: and hurry");
  held.open();
  expect(await replyTo(fleet, id)).toBe("the answer");
  expect(kinds(fleet)).toEqual(["turn", "turn", "pass"]);
});

test("a task whose pass the model refuses fails with the model's words", async () => {
  const fleet = await startFleet(withWindow(128_000, { clawa: { memoryPass: { triggerPercent: 50 } } }));
  fleet.server.script = (request) =>
    isPass(request) ? { status: 401, message: "No entry" } : filling(70_000, bash("true"));
  expect((await fleet.run(["send", "coder", "the task", "--wait"])).stderr).toContain("No entry");
});
