import { expect, test } from "vitest";
import { startFleet } from "../rig/index.ts";
import { ask, delivered, lastRequest, prompts, replyTo, send, startTurn, supervisorPid } from "./helpers.ts";

test("a steer that is cancelled before the turn reaches it is never seen", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const { id, finish } = await startTurn(fleet, "coder");
  await fleet.ok("cancel", await send(fleet, "coder", "--steer", "delete it all"));
  finish();
  expect(await replyTo(fleet, id)).toBe("finished");
  await ask(fleet, "coder", "next");
  expect(delivered(fleet, "coder")).toEqual([["the long task", "next"]]);
});

test.each(["running", "stopped"])(
  "the model is told that a request was cancelled while its lane was %s",
  async (lane) => {
    const fleet = await startFleet({ workers: ["coder"] });
    const { id } = await startTurn(fleet, "coder", "drop the tables");
    if (lane === "stopped") await fleet.ok("down", "coder");
    await fleet.ok("cancel", id);
    await fleet.ok("up", "coder");
    await ask(fleet, "coder", "next");
    expect(prompts(lastRequest(fleet))).toEqual(["drop the tables", expect.stringContaining("was cancelled"), "next"]);
  },
);

test("a fresh message that is cancelled before the lane has switched leaves it in its conversation", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  await ask(fleet, "coder", "first");
  await fleet.until("coder", "idle");
  // Both requests are waiting when the supervisor next looks, so they share a batch.
  const supervisor = await supervisorPid(fleet);
  process.kill(supervisor, "SIGSTOP");
  const both = [
    fleet.client.call("send", { to: ["coder"], text: "anew", fresh: true }),
    fleet.client.call("interrupt", { worker: "coder" }),
  ];
  await new Promise(setImmediate);
  process.kill(supervisor, "SIGCONT");
  await Promise.all(both);
  expect(await ask(fleet, "coder", "next")).toBe("re: next");
  expect(delivered(fleet, "coder")).toEqual([["first", "next"]]);
});
