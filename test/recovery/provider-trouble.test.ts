import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { clockTime } from "../../src/system/text.ts";
import { echo, prepareFleet, startFleet } from "../rig/index.ts";
import {
  ask,
  bash,
  delivered,
  kill,
  killLane,
  lastRequest,
  nthRequest,
  pids,
  prompts,
  replyTo,
  scriptReplies,
  send,
  supervisorPid,
} from "./helpers.ts";

const limited = (seconds) => ({ status: 429, message: "Slow down", headers: { "retry-after": String(seconds) } });

/** A worker on one name with an entry for each of these models. Each entry's key is named after it. */
const pool = (apiBases) => ({
  modelList: Object.entries(apiBases).map(([name, apiBase]) => ({
    modelName: "pool",
    model: `openai/${name}`,
    apiBase,
    apiKey: `key-of-${name}`,
  })),
  workers: [{ id: "coder", model: "pool" }],
});

async function closedPort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `http://127.0.0.1:${port}/v1`;
}

test("a long run of 429s costs no message and no restart, and status says until when", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const { coder } = await pids(fleet);
  fleet.server.script = () => limited(3600);
  const start = Date.now();
  const waiting = fleet.spawn(["send", "coder", "task", "--wait"]);
  await waiting.untilOutput("backoff");
  const next = await send(fleet, "coder", "next");

  const { state, reason } = await fleet.worker("coder");
  expect(state).toBe("backoff");
  expect(reason).toContain("Slow down");
  const inAnHour = Array.from({ length: 90 }, (_, second) => clockTime(start + (3600 + second) * 1000));
  expect(inAnHour.filter((time) => reason.includes(time))).not.toEqual([]);
  await kill(await supervisorPid(fleet));
  expect((await fleet.until("coder", "backoff")).reason).toBe(reason);
  expect(fleet.server.requests).toHaveLength(1);

  for (let refusals = 2; refusals <= 60; refusals++) {
    const before = await fleet.cursor();
    await fleet.client.call("resume", { worker: "coder" });
    await nthRequest(fleet, refusals);
    await fleet.event(({ detail }) => detail.startsWith("backoff"), before);
  }
  fleet.server.script = echo;
  await fleet.ok("resume", "coder");

  expect(await waiting.ok()).toBe("re: task\n");
  expect(await replyTo(fleet, next)).toBe("re: next");
  expect(lastRequest(fleet).messages.map(({ text }) => text)).toEqual(["task", "re: task", "next"]);
  expect(await fleet.worker("coder")).toMatchObject({ pid: coder, restarts: 0 });
});

test("a turn resumes by itself after Retry-After, a 503 and a dropped connection, and runs no tool twice", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  scriptReplies(
    fleet,
    limited(2),
    bash("echo x >> runs; wc -l < runs"),
    { status: 503 },
    { text: "half", cut: true },
    "whole",
  );

  expect(await ask(fleet, "coder", "task")).toBe("whole");

  const [refused, again] = fleet.server.requests;
  expect(again.at - refused.at).toBeGreaterThan(1900);
  expect(lastRequest(fleet).messages.map(({ text }) => text.trim())).toEqual(["task", "", "1"]);
});

test("eight lanes start together on one login, and when refused together they come back at different times", async () => {
  const workers = ["a", "b", "c", "d", "e", "f", "g", "h"];
  const fleet = await prepareFleet({ workers, providers: undefined, agents: { defaults: { model: "own/m" } } });
  const own = { baseUrl: fleet.server.apiBase, api: "openai-completions", models: [{ id: "m" }] };
  fleet.write(join(fleet.piFolder, "models.json"), JSON.stringify({ providers: { own } }));
  fleet.write(join(fleet.piFolder, "auth.json"), JSON.stringify({ own: { type: "api_key", key: "the-login" } }));
  await fleet.ok("up");
  // One moment for all, so that only the stagger can set them apart.
  const reset = new Date(Date.now() + 3_600_000).toUTCString();
  fleet.server.script = () => limited(reset);

  await fleet.ok("send", "@all", "task");

  const status = await fleet.untilStatus(({ workers }) => workers.every(({ state }) => state === "backoff"));
  expect(fleet.server.requests.map(({ key }) => key)).toEqual(workers.map(() => "the-login"));
  expect(status.workers.map(({ restarts }) => restarts)).toEqual(workers.map(() => 0));
  expect(new Set(status.workers.map(({ reason }) => reason)).size).toBeGreaterThan(1);
});

test("a turn in backoff survives a kill, can be cancelled, and takes a new model at once", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  fleet.server.script = (request) => (request.model === "m" ? limited(3600) : "from the spare");
  const first = await send(fleet, "coder", "first");
  const second = await send(fleet, "coder", "second");
  await fleet.until("coder", "backoff");
  await killLane(fleet, "coder");
  await nthRequest(fleet, 2);

  await fleet.ok("cancel", first);
  await fleet.server.request("second");
  fleet.writeManifest({ workers: [{ id: "coder", model: "local/spare" }] });

  expect(await replyTo(fleet, second)).toBe("from the spare");
  expect(delivered(fleet, "coder")).toEqual([["first", "second"]]);
});

test("an outage that outlasts outageTimeout fails the message with the cause", async () => {
  const fleet = await startFleet({ workers: [{ id: "coder", outageTimeout: 1 }] });
  fleet.server.script = () => ({ status: 503, message: "Down for repairs" });

  const { code, stderr } = await fleet.run(["send", "coder", "task", "--wait"]);

  expect(code).toBe(1);
  expect(stderr).toMatch(/failed:.*Down for repairs.*outageTimeout/);
  fleet.server.script = echo;
  expect(await ask(fleet, "coder", "next")).toBe("re: next");
});

test("errors that waiting can't cure fail at once, and three in a row block the lane until resume", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  const errors = [
    { status: 401, message: "Bad key" },
    { status: 404, message: "No such model" },
    { status: 429, message: "insufficient_quota" },
  ];
  scriptReplies(fleet, ...errors);
  for (const { message } of errors) {
    const { code, stderr } = await fleet.run(["send", "coder", "task", "--wait"]);
    expect(code).toBe(1);
    expect(stderr).toMatch(new RegExp(`local/m.*${message}`));
  }
  const kept = await send(fleet, "coder", "kept");
  await kill(await supervisorPid(fleet));

  expect(await fleet.until("coder", "blocked")).toMatchObject({
    queued: 1,
    reason: expect.stringContaining("insufficient_quota"),
  });
  expect(fleet.server.requests).toHaveLength(3);
  await fleet.ok("resume", "coder");
  expect(await replyTo(fleet, kept)).toBe("re: kept");
});

test("entries that share a name stand in for each other, each with its own key", async () => {
  const refusing = await closedPort();
  const fleet = await startFleet(({ apiBase }) =>
    pool({ gone: refusing, busy: apiBase, locked: apiBase, good: apiBase }),
  );
  const refusals = { busy: limited(3600), locked: { status: 401 } };
  fleet.server.script = (request) => refusals[request.model] ?? echo(request);

  for (const text of ["one", "two", "three", "four"]) {
    expect(await fleet.run(["send", "coder", text, "--wait"])).toEqual({
      code: 0,
      stdout: `re: ${text}\n`,
      stderr: "",
    });
  }

  const used = new Set(fleet.server.requests.map(({ model, key }) => `${model} ${key}`));
  expect(used).toEqual(new Set(["busy key-of-busy", "locked key-of-locked", "good key-of-good"]));
  expect(prompts(lastRequest(fleet))).toEqual(["one", "two", "three", "four"]);
});

test("when every entry fails, each is tried once and the error names each", async () => {
  const fleet = await startFleet(({ apiBase }) => pool({ first: apiBase, second: apiBase }));
  fleet.server.script = ({ model }) => ({ status: 401, message: `refused by ${model}` });

  const { code, stderr } = await fleet.run(["send", "coder", "task", "--wait"]);

  expect(code).toBe(1);
  expect(stderr).toMatch(/refused by first.*refused by second/);
  expect(fleet.server.requests).toHaveLength(2);
});

test("a context overflow is cured by compacting, and the message is answered", async () => {
  const fleet = await startFleet({ workers: ["coder"] });
  fleet.server.script = () => "noted";
  for (const word of ["one ", "two ", "six "]) await ask(fleet, "coder", word.repeat(15_000));
  let overflows = 1;
  fleet.server.script = ({ last }) => {
    if (last.text !== "task") return "the summary";
    return overflows-- > 0
      ? { status: 400, message: "Your input exceeds the context window of this model" }
      : "answered";
  };

  expect(await ask(fleet, "coder", "task")).toBe("answered");
  expect(prompts(lastRequest(fleet))[0]).toContain("the summary");
});
