// The manifest's MCP servers, through Pi's own MCP support.
import { existsSync, readFileSync } from "node:fs";
import type { ExtensionAPI, ExtensionContext, ExtensionFactory } from "@earendil-works/pi-coding-agent";
import type { McpProgram, McpServer } from "../../../../manifest/web-types.ts";
import { printable } from "../../../../system/text.ts";
import { lastWordsPath } from "../../../../tools/web/mcp.ts";
import { withLostSessionAs404 } from "../../../toolbox/lost-session.ts";
import { troubleText } from "../../../toolbox/server-trouble.ts";
import type { ToolboxSettings } from "../../../toolbox/settings.ts";
import type { Pi } from "../pi.ts";
import { extended } from "./extended.ts";

/** Pi would expand `$NAME` in a value, and run one that starts with `!`. */
const literally = (values: Record<string, string>) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value.replace(/[$!]/g, "$$$&")]));

function configOf({ name: _, ...server }: McpServer<McpProgram>) {
  const values = "url" in server ? { headers: literally(server.headers) } : { env: literally(server.env) };
  return { ...server, ...values, exposure: "direct" as const };
}

/** Pi tells of a server's trouble only on its screen. `retell` hears each such notice, and gives what to show. */
function overheard(api: ExtensionAPI, retell: (text: string) => string): ExtensionAPI {
  const listening = (context: ExtensionContext) => {
    const notify: ExtensionContext["ui"]["notify"] = (text, level) => {
      context.ui.notify(level === "warning" || level === "error" ? retell(text) : text, level);
    };
    return extended(context, { ui: extended(context.ui, { notify }) });
  };
  type Handler = (event: unknown, context: ExtensionContext) => unknown;
  const subscribe = api.on as (name: string, handler: Handler) => unknown;
  const on = (name: string, handler: Handler) =>
    subscribe(name, (event, context) => handler(event, listening(context)));
  return extended(api, { on: on as ExtensionAPI["on"] });
}

export function registerServers(api: ExtensionAPI, servers: McpServer<McpProgram>[]): void {
  for (const server of servers) api.registerMcpServer(server.name, configOf(server));
}

/** Of a stdio server that has ended, Pi says only that the connection closed. */
const withCauses = (notice: string, laneFolder: string): string =>
  notice.replace(/^ {2}([\w-]+): failed: .*$/gm, (line, name) => {
    const path = lastWordsPath(laneFolder, name);
    return existsSync(path) ? `  ${name}: ${printable(readFileSync(path, "utf8")).replaceAll("\n", "\n    ")}` : line;
  });

let isFetchWrapped = false;

/** Pi's MCP client takes the global `fetch`, and has no option for another. */
function recogniseLostSessions(): void {
  if (!isFetchWrapped) globalThis.fetch = withLostSessionAs404(fetch);
  isFetchWrapped = true;
}

/** `trouble` is for the timeline. */
export function mcpExtension(
  pi: Pi,
  { mcpServers, folder }: ToolboxSettings,
  trouble: (detail: string) => void,
): ExtensionFactory {
  if (mcpServers.length === 0) return pi.createMcpExtension();
  // Pi's 10 s are too few for npx to download a server, and the first message would then go without its tools.
  const startupWaitMs = Math.max(...mcpServers.map(({ timeout }) => timeout)) * 1000;
  const extension = pi.createMcpExtension({ startupWaitMs });
  const retell = (notice: string) => {
    const text = troubleText(mcpServers, withCauses(notice, folder));
    trouble(text);
    return text;
  };
  return (api) => {
    // Not earlier, since Pi installs its own `fetch` only over the original one.
    if (mcpServers.some((server) => "url" in server)) api.on("session_start", recogniseLostSessions);
    return extension(overheard(api, retell));
  };
}
