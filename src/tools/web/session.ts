// One lane's use of the web, from its first call on.
import * as z from "zod";
import type { PathSettings } from "../../manifest/types.ts";
import type { WebSettings } from "../../manifest/web-types.ts";
import type { ToolDescription } from "../../protocol/lane-methods.ts";
import { badInput, Failure, messageOf } from "../../system/failure.ts";
import { excerpt, printable } from "../../system/text.ts";
import type { ToolContent } from "../local.ts";
import { untilAborted } from "./bounds.ts";
import { Browser } from "./browser.ts";
import { BROWSER, type BrowserArgs, FETCH, type FetchArgs } from "./descriptions.ts";
import { Fetcher } from "./fetch.ts";
import { Guard, type Network } from "./guard.ts";
import type { WebHost } from "./index.ts";
import { GuardingProxy } from "./proxy.ts";

/** Longer than the supervisor takes over one search, so it is met only while none runs. */
const SEARCH_PATIENCE_S = 120;

interface Parts {
  web: WebSettings;
  paths: PathSettings;
  folder: string;
  chromium: string | undefined;
  host: WebHost;
  network?: Network;
}

export class WebSession {
  readonly #parts: Parts;
  readonly #proxy: GuardingProxy;
  readonly #fetcher: Fetcher;
  readonly #browser: Browser;

  constructor(parts: Parts) {
    const { web, paths, folder, chromium = "", host, network } = parts;
    const guard = new Guard(paths, web.allowHosts, host.refused, network);
    this.#parts = parts;
    this.#proxy = new GuardingProxy(guard);
    this.#fetcher = new Fetcher(web, guard, this.#proxy);
    this.#browser = new Browser(
      { ...web.browser, executablePath: chromium, laneFolder: folder },
      guard,
      this.#proxy,
      host.confinement,
    );
  }

  async run({ name, parameters }: ToolDescription, args: unknown, signal = new AbortController().signal) {
    const parsed = z.fromJSONSchema(parameters as z.core.JSONSchema.JSONSchema).safeParse(args);
    if (!parsed.success) throw badInput(z.prettifyError(parsed.error));
    try {
      signal.throwIfAborted();
      const result = await untilAborted(this.#call(name, parsed.data, signal), signal);
      const content: ToolContent[] = typeof result === "string" ? [{ type: "text", text: result }] : result;
      return content.map((part) => (part.type === "text" ? { ...part, text: safe(part.text) } : part));
    } catch (error) {
      throw new Failure(signal.aborted ? "Interrupted." : safe(excerpt(messageOf(error), 2000)));
    }
  }

  async close(): Promise<void> {
    await this.#browser.end();
    this.#proxy.close();
  }

  async #call(name: string, args: unknown, signal: AbortSignal): Promise<string | ToolContent[]> {
    if (name === FETCH.name) return this.#fetcher.read(args as FetchArgs, signal);
    if (name === BROWSER.name) return this.#browser.run(args as BrowserArgs, signal);
    const { query } = args as { query: string };
    // The supervisor searches, since the plan's rate is shared by all lanes.
    const answer = this.#parts.host.link.requestAside("lane.search", { query: query.slice(0, 10_000) });
    const patience = AbortSignal.timeout(Math.ceil(SEARCH_PATIENCE_S + 3 * this.#parts.web.timeout) * 1000);
    return untilAborted(answer, patience).then(String, (error) => {
      throw patience.aborted ? new Failure("The supervisor, which runs searches, did not answer. Try again.") : error;
    });
  }
}

/** A page's text is shown in the lane's terminal too. */
const safe = (text: string): string => printable(text).toWellFormed();
