// What bounds a model that loops, never stops, says too much or says nothing, on every agent engine.
import { beforeAll, describe, expect, test } from "vitest";
import { ask, ended, post, sharedFleet } from "../fleet/helpers.ts";
import { sh, write } from "../safety/helpers.ts";
import { claude, codex, on, pi, reload } from "./conformance-recipes.ts";

const ENDLESS = { text: "on and on ".repeat(100), endless: true };

describe.each([pi, claude, codex])("$settings.engine", async (recipe) => {
  const provider = recipe === claude ? "anthropic" : "local";
  const manifest = (defaults = {}, wordy = {}) =>
    on(recipe, {
      modelList: [{ modelName: "dear", model: `${provider}/dear`, cost: { input: 1000, output: 0.001 } }],
      agents: { defaults },
      workers: [
        { id: "coder", maxTokens: 2000, model: `${provider}/m`, sdkModel: "m" },
        { id: "dear", model: "dear", sdkModel: "dear", autostart: false },
        { id: "thrifty", model: `${provider}/m`, modelFallbacks: recipe === pi ? ["dear"] : [], autostart: false },
        { id: "wordy", maxTokens: "unlimited", autostart: false, ...wordy },
      ],
    });
  const fleet = await sharedFleet(manifest());
  const { server } = fleet;
  beforeAll(() => fleet.ok("up"));

  test("a call that is repeated with one result ends the turn, after a warning", async () => {
    server.script = () => ({ tools: [sh("echo same")] });
    const { code, stderr } = await fleet.run(["send", "coder", "Loop", "--wait"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("cut off by maxRepeatedCalls")]);
    const warned = server.requests.findIndex(({ body }) => JSON.stringify(body).includes("sleep between your tries"));
    expect([warned, server.requests.length]).toEqual([3, 6]);
  });

  test("so does a call to a tool that does not exist", async () => {
    server.script = () => (server.requests.length > 8 ? "never stopped" : { tools: [{ name: "imagined" }] });
    expect(await ask(fleet, "coder", "Imagine")).toMatchObject({ cutOffBy: "maxRepeatedCalls" });
  });

  test("polling that sleeps, or whose result changes, goes on", async () => {
    for (const command of ["sleep 0.15; echo pending", "echo x >> tries; wc -l tries"]) {
      server.requests.length = 0;
      server.script = () => (server.requests.length > 6 ? "it is ready" : { tools: [sh(command)] });
      expect(await ask(fleet, "coder", "Poll")).toMatchObject({ reply: "it is ready", cutOffBy: null });
    }
  });

  test("silence after a tool is asked about once, and is then a fault", async () => {
    const replies = [{ tools: [write("note")] }, "", "I wrote it"];
    server.script = () => replies.shift() ?? "";
    expect(await ask(fleet, "coder", "Write")).toMatchObject({ state: "done", reply: "I wrote it" });

    replies.push({ tools: [write("note")] });
    server.requests.length = 0;
    const { code, stderr } = await fleet.run(["send", "coder", "Write again", "--wait"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("its reply was empty")]);
    expect(server.requests).toHaveLength(3);
  });

  test("silence after a typed prompt is a fault on the screen", async () => {
    server.script = () => "";
    await fleet.ok("restart", "coder");
    await fleet.untilScreen("coder", "Write again");
    await fleet.type("coder", "Typed");
    await fleet.untilScreen("coder", "Typed");
    await fleet.press("coder", "Enter");
    await fleet.untilScreen("coder", /Typed.*its reply was empty/s);
  });

  test("an answer within maxTokens is whole, however much of it is indentation", async () => {
    const text = `{${`\n${" ".repeat(40)}x,`.repeat(400)}}`;
    server.script = () => ({ text, usage: { output: 1600 } });
    expect(await ask(fleet, "coder", "Nest")).toMatchObject({ reply: text, cutOffBy: null });
  });

  test("a stream that ignores maxTokens is cut and counted, and the lane goes on", async () => {
    const before = (await fleet.worker("coder")).tokensToday;
    server.script = () => ENDLESS;
    const { reply, cutOffBy } = await ask(fleet, "coder", "Never stop");
    await server.requests[0].closed;
    expect([reply?.slice(0, 9), reply?.length, cutOffBy]).toEqual(["on and on", 12_000, "maxTokens"]);
    expect((await fleet.worker("coder")).tokensToday - before).toBeGreaterThan(3000);

    server.script = () => "brief";
    await fleet.ok("restart", "coder");
    expect(await ask(fleet, "coder", "Next")).toMatchObject({ reply: "brief", cutOffBy: null });
    expect(server.requests).toHaveLength(2);
    // Codex keeps nothing of a response that did not end.
    expect(JSON.stringify(server.requests[1].messages).includes("on and on")).toBe(recipe !== codex);
  });

  test("a stream that outruns the budget is cut, and its turn pauses until that is raised", async () => {
    await reload(fleet, manifest({}, { maxDailyTokens: 20_000 }));
    server.script = () => ENDLESS;
    const id = await post(fleet, "wordy", "Never stop");
    const { reason, tokensToday } = await fleet.until("wordy", "blocked");
    expect(reason).toContain("maxDailyTokens of 20000 is spent");
    expect(tokensToday).toBeLessThan(60_000);
    expect(server.requests).toHaveLength(1);

    server.script = () => "brief";
    await reload(fleet, manifest());
    expect(await ended(fleet, id)).toMatchObject({ state: "done", reply: "brief" });
  });

  test("a reply that is too large for the socket is cut, and the queue moves", async () => {
    server.script = ({ last }) =>
      last.text.endsWith("Say it all") ? { text: `${"€".repeat(999)}\n`.repeat(2900), usage: { output: 1 } } : "brief";
    const { pid } = await fleet.worker("wordy");
    const first = await post(fleet, "wordy", "Say it all");
    const next = await fleet.json("send", "wordy", "Next", "--fresh", "--wait");
    const { state, reply, cutOffBy } = await ended(fleet, first);
    // Pi keeps to the model's own maxTokens, whatever the lane's is.
    const cut = recipe === pi ? [768_000, "maxTokens"] : [1_000_000, "the size limit"];
    expect([state, reply?.length, cutOffBy, next.reply]).toEqual(["done", ...cut, "brief"]);
    expect((await fleet.worker("wordy")).pid).toBe(pid);
  });

  test("the default cap pauses what a key pays for, lets other models be, and status names those", async () => {
    server.script = () => ({ text: "paid", usage: { input: 30_000 } });
    for (const text of ["$30", "$60"]) expect((await ask(fleet, "dear", text)).reply).toBe("paid");
    const id = await post(fleet, "dear", "$90");
    expect((await fleet.until("dear", "blocked")).reason).toMatch(
      /default maxDailyCost of \$50 is spent \(\$\d\d\.\d\d/,
    );
    expect(server.requests).toHaveLength(2);
    expect((await ask(fleet, "coder", "Free")).state).toBe("done");
    expect((await fleet.run(["status"])).stderr).toContain(`does not count ${provider}/m (no known price).`);

    if (recipe === pi) {
      const replies = [{ status: 503 }, "back again"];
      server.script = () => replies.shift() ?? "";
      await post(fleet, "thrifty", "A fallback that a key pays for does not hold up the model that it stands in for");
      expect((await fleet.until("thrifty", ({ state }) => state === "backoff" || state === "blocked")).state).toBe(
        "backoff",
      );
      expect((await fleet.until("thrifty", "idle")).model).toBe("local/m");
      server.script = () => "paid";
    }

    await reload(fleet, manifest({ maxDailyCost: 0 }));
    expect((await ended(fleet, id)).state).toBe("done");
    expect((await fleet.status()).uncounted).toEqual([]);
  });
});
