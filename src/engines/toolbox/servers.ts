// The manifest's MCP servers. We are their client, and not the agent, so that their tools pass our gate too.
import { createHash } from "node:crypto";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { CallToolResult, ContentBlock, Tool } from "@modelcontextprotocol/sdk/types.js";
import type { McpProgram, McpServer } from "../../manifest/web-types.ts";
import { packageVersion } from "../../system/build.ts";
import { LONGEST_TIMER_MS } from "../../system/calendar.ts";
import { Failure, messageOf } from "../../system/failure.ts";
import type { LocalTool, ToolContent } from "../../tools/local.ts";
import { withLostSessionAs404 } from "./lost-session.ts";

const KEPT_OUTPUT = 1000;
/** A provider refuses every request that offers a longer name. */
const LONGEST_NAME = 64;

/** As Pi names them, so that one tool rule fits every engine. A name that is too long or not unique ends in a hash. */
function toolNames(server: string, tools: string[]): string[] {
  const plain = tools.map((tool) => `mcp__${server}__${tool}`.replace(/\W/g, "_"));
  return plain.map((name, index) => {
    if (name.length <= LONGEST_NAME && plain.indexOf(name) === plain.lastIndexOf(name)) return name;
    const ending = `_${createHash("sha256").update(`${server}\0${tools[index]}`).digest("hex").slice(0, 8)}`;
    return name.slice(0, LONGEST_NAME - ending.length) + ending;
  });
}

function contentOf(block: ContentBlock): ToolContent {
  if (block.type === "text") return { type: "text", text: block.text };
  if (block.type === "image") return { type: "image", data: block.data, mimeType: block.mimeType };
  if (block.type === "resource" && "text" in block.resource) return { type: "text", text: block.resource.text };
  return { type: "text", text: block.type === "resource_link" ? block.uri : `[${block.type} left out]` };
}

/** Whether the server turned a request away, and so did not run it, because it does not know the session. */
const isSessionLost = ({ transport }: Client, error: unknown): boolean =>
  transport?.sessionId !== undefined && error instanceof StreamableHTTPError && error.code === 404;

/** One server. If it has gone or has forgotten its session, the next call starts afresh. */
export class ServerClient {
  readonly #server: McpServer<McpProgram>;
  readonly #cwd: string;
  readonly #timeout: number;
  #client: Promise<Client> | undefined;

  constructor(server: McpServer<McpProgram>, cwd: string) {
    this.#server = server;
    this.#cwd = cwd;
    this.#timeout = Math.min(server.timeout * 1000, LONGEST_TIMER_MS);
  }

  async tools(): Promise<LocalTool[]> {
    const client = await this.#connected();
    const tools: Tool[] = [];
    for (let cursor: string | undefined, more = !!client.getServerCapabilities()?.tools; more; more = !!cursor) {
      const page = await client.listTools({ cursor }, { timeout: this.#timeout });
      tools.push(...page.tools);
      cursor = page.nextCursor;
    }
    const own = tools.map(({ name }) => name);
    const names = toolNames(this.#server.name, own);
    return tools.map(({ name, description = "", inputSchema }, index) => ({
      name: names[index] as string,
      description,
      parameters: inputSchema,
      run: (args, signal) => this.#call(name, args as Record<string, unknown>, signal),
    }));
  }

  async close(): Promise<void> {
    await this.#client?.then((client) => client.close()).catch(() => {});
  }

  async #call(name: string, args: Record<string, unknown>, signal: AbortSignal | undefined): Promise<ToolContent[]> {
    const answer = await this.#inSession((client) =>
      client.callTool({ name, arguments: args }, undefined, { timeout: this.#timeout, signal }),
    );
    const { content, isError, structuredContent } = answer as CallToolResult;
    const parts = content.map(contentOf);
    if (parts.length === 0) parts.push({ type: "text", text: JSON.stringify(structuredContent ?? null) });
    if (isError) throw new Failure(parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"));
    return parts;
  }

  /** After any other failure the request may have run, so it is not made again. */
  async #inSession<Answer>(request: (client: Client) => Promise<Answer>): Promise<Answer> {
    const connection = this.#connected();
    const client = await connection;
    try {
      return await request(client);
    } catch (error) {
      if (!isSessionLost(client, error)) throw error;
      this.#forget(connection);
      // To close it now would fail the other calls that are still open on it.
      setTimeout(() => client.close().catch(() => {}), this.#timeout).unref();
      return request(await this.#connected());
    }
  }

  #connected(): Promise<Client> {
    if (this.#client) return this.#client;
    const forget = () => this.#forget(connection);
    const connection: Promise<Client> = this.#connect(forget);
    connection.catch(forget);
    this.#client = connection;
    return connection;
  }

  #forget(connection: Promise<Client>): void {
    if (this.#client === connection) this.#client = undefined;
  }

  async #connect(onClose: () => void): Promise<Client> {
    const server = this.#server;
    const transport =
      "url" in server
        ? new StreamableHTTPClientTransport(new URL(server.url), {
            fetch: withLostSessionAs404(fetch),
            requestInit: { headers: server.headers },
          })
        : new StdioClientTransport({
            command: server.command,
            args: server.args,
            // The launcher decides how much of this the server gets.
            env: { ...(process.env as Record<string, string>), ...server.env },
            cwd: this.#cwd,
            stderr: "pipe",
          });
    let output = "";
    if (transport instanceof StdioClientTransport) {
      transport.stderr?.on("data", (data) => {
        output = (output + data).slice(-KEPT_OUTPUT);
      });
    }
    const client = new Client({ name: "orchestrator", version: packageVersion() });
    client.onclose = onClose;
    await client.connect(transport, { timeout: this.#timeout }).catch((error) => {
      throw new Failure(`${messageOf(error)}\n${output}`.trim());
    });
    return client;
  }
}
