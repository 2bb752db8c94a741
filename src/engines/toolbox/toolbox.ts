// Every tool of a lane whose agent is a program of its own: ours for files, commands and the web, and the supervisor's.
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import * as z from "zod";
import { type ToolCall, toolRefusal } from "../../policy/tools.ts";
import type { ToolDescription } from "../../protocol/lane-methods.ts";
import type { EnginePaths } from "../../sandbox/rules.ts";
import { badInput, messageOf } from "../../system/failure.ts";
import type { LocalTool, ToolContent } from "../../tools/local.ts";
import type { Link } from "../link.ts";
import { loadPi } from "../pi/lane/pi.ts";
import { CATALOGUE } from "./catalogue.ts";
import { CUT_OFF, FleetRelay } from "./fleet.ts";
import { shortened } from "./long-result.ts";
import { findRipgrep, SEARCH_TOOLS } from "./search.ts";
import { troubleText } from "./server-trouble.ts";
import { ServerClient } from "./servers.ts";
import type { ToolboxSettings } from "./settings.ts";
import { jobsTool } from "./shell.ts";
import { Workbench, type WorkbenchHost } from "./workbench.ts";

/** `id` must name the call among all that this lane ever makes, and be the same when it is made again after a crash. */
export interface KeyedCall extends ToolCall {
  id: string;
}

/** As MCP has it. */
export type ToolResult = { content: ToolContent[]; isError: boolean };

/** A toolbox, or a driver's wrapping of one, which is where a call is counted, timed or held back. */
export interface Tools {
  /** Those that the rules let the model see. */
  list(): ToolDescription[];
  /** Never rejects. */
  call(call: KeyedCall, signal?: AbortSignal): Promise<ToolResult>;
}

interface ToolboxHost extends WorkbenchHost {
  turn(): string | undefined;
  /** The process is on its way out, and leaves open calls to the next. */
  closing(): boolean;
}

export const textResult = (text: string, isError: boolean): ToolResult => ({
  content: [{ type: "text", text }],
  isError,
});

const SCHEMAS = new Map<string, z.ZodType<ToolCall["args"]>>(
  Object.entries(CATALOGUE).map(([name, { parameters }]) => [name, parameters]),
);

function checked({ name, args }: ToolCall): ToolCall["args"] {
  const parsed = SCHEMAS.get(name)?.safeParse(args);
  if (parsed?.error) throw badInput(z.prettifyError(parsed.error));
  return parsed?.data ?? args;
}

export class Toolbox extends Workbench implements Tools {
  readonly #settings: ToolboxSettings;
  readonly #host: ToolboxHost;
  readonly #link: Link<unknown>;
  readonly #fleet: FleetRelay;
  readonly #local: LocalTool[] = [...this.web.tools];
  readonly #servers: ServerClient[] = [];
  #definitions: Promise<ToolDefinition[]> | undefined;
  #offered: ToolDescription[] | undefined;

  constructor(
    settings: ToolboxSettings,
    link: Link<unknown>,
    fleetTools: ToolDescription[],
    engine: EnginePaths,
    host: ToolboxHost,
  ) {
    super(settings, link, engine, host);
    this.#settings = settings;
    this.#host = host;
    this.#link = link;
    this.#fleet = new FleetRelay(link, fleetTools, () => host.closing());
  }

  /** Connects the manifest's MCP servers, before the first `list`. One that fails is left out, with an event. */
  async open(): Promise<void> {
    const offers = this.mcpServers.map((server) => {
      const client = new ServerClient(server, this.confinement.workspace);
      this.#servers.push(client);
      return client.tools().catch((error) => {
        const detail = troubleText(this.#settings.mcpServers, `MCP server ${server.name} failed: ${messageOf(error)}`);
        void this.#link.note("mcp", detail);
        return [];
      });
    });
    this.#local.push(...(await Promise.all(offers)).flat());
    this.#offered = undefined;
  }

  override async close(): Promise<void> {
    await Promise.all([super.close(), ...this.#servers.map((server) => server.close())]);
  }

  list(): ToolDescription[] {
    const { tools, withheldTools } = this.#settings;
    const missing = () => [...withheldTools, ...(findRipgrep() ? [] : SEARCH_TOOLS)];
    this.#offered ??= [
      ...Object.entries(CATALOGUE).map(([name, { description, parameters }]) => {
        const { $schema: _, ...schema } = z.toJSONSchema(parameters, { io: "input" });
        return { name, description, parameters: schema };
      }),
      jobsTool(this.commands),
      ...this.#local,
      ...this.#fleet.descriptions,
    ].filter(({ name }) => !toolRefusal(tools, name) && !missing().includes(name));
    return this.#offered;
  }

  async call({ id, name, args }: KeyedCall, signal?: AbortSignal): Promise<ToolResult> {
    try {
      const isKnown = this.list().some((tool) => tool.name === name) || toolRefusal(this.#settings.tools, name);
      if (!isKnown) throw badInput(`There is no tool named ${name}.`);
      const call = { id, name, args: checked({ name, args }) };
      const stopped = await this.gate(call, signal);
      if (stopped) return textResult(stopped.text, !stopped.pretended);
      const result = await this.#run(call, signal).catch((error) => textResult(messageOf(error), true));
      return { ...result, content: shortened(result.content, this.saved) };
    } catch (error) {
      return textResult(messageOf(error), true);
    }
  }

  /** For a call that was open at a crash. The supervisor's are finished under their old keys, and no other runs again. */
  async finish(call: KeyedCall, signal?: AbortSignal): Promise<ToolResult> {
    return this.#fleet.has(call.name) ? this.call(call, signal) : textResult(CUT_OFF, true);
  }

  async #run({ id, name, args }: KeyedCall, signal: AbortSignal | undefined): Promise<ToolResult> {
    if (this.#fleet.has(name)) {
      return textResult(await this.#fleet.call({ turn: this.#host.turn() ?? id, key: id, name, args }, signal), false);
    }
    const local = this.#local.find((tool) => tool.name === name);
    if (local) return { content: await local.run(args, signal), isError: false };
    this.#definitions ??= loadPi().then((pi) => this.toolsFrom(pi));
    const tool = (await this.#definitions).find((definition) => definition.name === name);
    if (!tool) throw badInput(`There is no tool named ${name}.`);
    // Pi's tools use a session only for its folder and its model.
    const { content, isError = false } = await tool.execute(id, args, signal, undefined, undefined as never);
    return { content, isError };
  }
}
