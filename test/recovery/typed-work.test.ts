// What a person has typed in a pane is theirs to keep, too.
import { expect, test } from "vitest";
import { startFleet } from "../rig/index.ts";
import { ask, enter, killLane, lastRequest, NEVER, prompts, scriptReplies, untilReplaced } from "./helpers.ts";

test("a typed turn resumes after a crash, and one that was ended with Esc does not", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  scriptReplies(fleet, NEVER, "finished after all", NEVER);
  await enter(fleet, "coder", "typed task");
  await fleet.server.request("typed task");
  await killLane(fleet, "coder");
  await fleet.event(({ type, detail }) => type === "typed" && detail === "done: finished after all");
  expect(prompts(lastRequest(fleet))).toEqual(["typed task", expect.stringContaining("Carry on")]);

  await enter(fleet, "coder", "second task");
  await fleet.server.request("second task");
  await fleet.press("coder", "Escape");
  await fleet.event(({ type, detail }) => type === "typed" && detail.startsWith("cancelled"));
  await untilReplaced(fleet, "coder", await killLane(fleet, "coder"));
  await ask(fleet, "coder", "next");
  expect(prompts(lastRequest(fleet)).slice(2)).toEqual(["second task", "next"]);
});

test("a half-typed line outlives the restart that a saved manifest causes", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const { pid } = await fleet.worker("coder");
  await fleet.type("coder", "half a thought");
  await fleet.untilScreen("coder", "half a thought");
  fleet.writeManifest({ workers: [{ id: "coder", env: { CHANGED: "1" } }] });
  await untilReplaced(fleet, "coder", pid);
  await fleet.untilScreen("coder", "half a thought");
  expect(fleet.server.requests).toEqual([]);
});

test("a lane is working while the person's own command runs in it", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  await enter(fleet, "coder", "!until [ -e finish ]; do sleep 0.05; done");
  await fleet.until("coder", ({ state, reason }) => state === "working" && reason?.includes("person's command"));
  fleet.write("coder/finish", "");
  await fleet.until("coder", "idle");
});
