// The model server, as Pi's own clients read it.
import { complete } from "@earendil-works/pi-ai/compat";
import { describe, expect, onTestFinished, test } from "vitest";
import { gate, ModelServer } from "./model-server.ts";
import type { Json } from "./wires.ts";

const user = (content: string) => ({ role: "user", content, timestamp: 0 });

describe.each([
  { wire: "openai", api: "openai-completions" },
  { wire: "anthropic", api: "anthropic-messages" },
])("the $wire wire", ({ wire, api }) => {
  async function connect() {
    const server = await ModelServer.start();
    onTestFinished(() => server.close());
    const model: Json = {
      id: "m",
      provider: "test",
      api,
      baseUrl: wire === "openai" ? server.apiBase : server.origin,
      input: ["text"],
      cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
      contextWindow: 100_000,
      maxTokens: 1000,
    };
    const tools: Json = [{ name: "add", description: "Adds.", parameters: { type: "object", properties: {} } }];
    const ask = (messages: Json[], signal?: AbortSignal) =>
      complete(model, { systemPrompt: "Be brief.", messages, tools }, { apiKey: "secret", maxRetries: 0, signal });
    return { server, ask };
  }

  test("echoes by default, and records the request", async () => {
    const { server, ask } = await connect();
    expect(await ask([user("hi \u2028 🙂")])).toMatchObject({
      content: [{ text: "re: hi \u2028 🙂" }],
      stopReason: "stop",
    });
    expect(await server.request("hi")).toMatchObject({
      wire,
      key: "secret",
      model: "m",
      system: "Be brief.",
      tools: ["add"],
    });
  });

  test("calls tools, and reads the history back in one shape", async () => {
    const { server, ask } = await connect();
    const call = { name: "add", args: { a: 1 } };
    server.script = () => ({ text: "Adding.", tools: [call], usage: { input: 7, output: 5, cacheRead: 3 } });
    const answer: Json = await ask([user("sum")]);
    expect(answer).toMatchObject({
      content: [{ text: "Adding." }, { name: "add", arguments: { a: 1 } }],
      stopReason: "toolUse",
      usage: { input: 7, output: 5, cacheRead: 3 },
    });
    const content = [{ type: "text", text: "1" }];
    await ask([
      user("sum"),
      answer,
      { role: "toolResult", toolCallId: answer.content[1].id, toolName: "add", content },
    ]);
    expect(server.requests[1].messages).toEqual([
      { role: "user", text: "sum", toolCalls: [] },
      { role: "assistant", text: "Adding.", toolCalls: [call] },
      { role: "tool", text: "1", toolCalls: [] },
    ]);
  });

  test.each([
    [{ text: "half", finish: "length" as const }, { stopReason: "length" }],
    [{ status: 429, message: "Slow down" }, { errorMessage: expect.stringMatching(/429.*Slow down/) }],
    [{ text: "half", cut: true }, { stopReason: "error" }],
    [
      { text: "one two three", dripMs: 5 },
      { content: [{ text: "one two three" }], stopReason: "stop" },
    ],
  ])("replies with %j", async (reply, expected) => {
    const { server, ask } = await connect();
    server.script = () => reply;
    expect(await ask([user("go")])).toMatchObject(expected);
  });

  test.each(["silent", "keep-alive"] as const)("a %s stall lasts until the client hangs up", async (stall) => {
    const { server, ask } = await connect();
    server.script = () => ({ text: "half", stall });
    expect(await ask([user("go")], AbortSignal.timeout(500))).toMatchObject({ stopReason: "aborted" });
    await (await server.request()).closed;
  });

  test("a gate holds one reply while another passes", async () => {
    const { server, ask } = await connect();
    const held = gate();
    server.script = ({ last }) => (last.text === "slow" ? held.hold("late") : "early");
    const slow = ask([user("slow")]);
    await server.request("slow");
    expect(await Promise.race([slow, ask([user("quick")])])).toMatchObject({ content: [{ text: "early" }] });
    held.open();
    expect(await slow).toMatchObject({ content: [{ text: "late" }] });
  });
});
