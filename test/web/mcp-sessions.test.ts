// A server over HTTP that restarts, or is down for a while, on every engine.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { claude, codex, pi } from "../engines/conformance-recipes.ts";
import { sharedFleet } from "../fleet/helpers.ts";
import { use } from "../safety/helpers.ts";
import { serve } from "./stand-ins.ts";

const sessions = new Map<string, StreamableHTTPServerTransport>();
const state = { runs: 0, unknownSession: 404, failsAfterRunning: false };
const remote = await serve(async ({ body, headers }, response) => {
  const id = headers["mcp-session-id"] as string | undefined;
  let transport = id ? sessions.get(id) : undefined;
  if (id && !transport) return response.writeHead(state.unknownSession).end("No valid session ID provided");
  if (state.failsAfterRunning && body.includes("tools/call")) {
    state.runs++;
    return response.writeHead(500).end("The session broke");
  }
  if (!transport) {
    const server = new McpServer({ name: "remote", version: "1" });
    server.registerTool("count", {}, () => ({ content: [{ type: "text", text: `run ${++state.runs}` }] }));
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
    });
    await server.connect(transport);
  }
  await transport.handleRequest(response.req, response, body ? JSON.parse(body) : undefined);
});
const recipes = { pi, claude, codex };
const fleet = await sharedFleet((server) => ({
  providers: { ...claude.providers(server, "test-key"), ...pi.providers(server, "test-key") },
  workers: Object.entries(recipes).map(([id, { settings }]) => ({ id, ...settings })),
  tools: { mcp: { servers: { remote: { url: `${remote.origin}/mcp` } } } },
}));
const count = (lane) => use(fleet, lane, { name: "mcp__remote__count", args: {} });

beforeAll(async () => {
  await fleet.ok("up");
  for (const lane of Object.keys(recipes)) await count(lane);
});
afterAll(remote.close);

describe.each(Object.keys(recipes))("on %s", (lane) => {
  test.each([404, 400])(
    "a session that the server answers with %i is replaced, and the call runs once",
    async (status) => {
      Object.assign(state, { runs: 0, unknownSession: status, failsAfterRunning: false });
      sessions.clear();
      expect([await count(lane), await count(lane), sessions.size]).toEqual(["run 1", "run 2", 1]);
    },
  );

  test("a call that may have run is not made again", async () => {
    Object.assign(state, { runs: 0, unknownSession: 404, failsAfterRunning: true });
    expect(await count(lane)).toContain("The session broke");
    state.failsAfterRunning = false;
    expect(await count(lane)).toBe("run 2");
  });

  test("a server that was down is used again when it is back", async () => {
    state.runs = 0;
    remote.close();
    sessions.clear();
    expect(await count(lane)).toContain("fetch failed");
    await once(remote.http.listen(remote.port, "127.0.0.1"), "listening");
    expect(await count(lane)).toBe("run 1");
  });
});
