// The `browser` tool: one Chromium and one context, started at the first `navigate`.
import { stripVTControlCharacters } from "node:util";
import type { Page } from "playwright-core";
import type { BrowserSettings } from "../../manifest/web-types.ts";
import type { Confinement } from "../../sandbox/confinement.ts";
import { Failure, isFailure, messageOf } from "../../system/failure.ts";
import { excerpt } from "../../system/text.ts";
import type { ToolContent } from "../local.ts";
import { partOf, untilAborted } from "./bounds.ts";
import { actions, needed } from "./browser-actions.ts";
import { openChromium } from "./chromium.ts";
import type { BrowserArgs } from "./descriptions.ts";
import type { Guard } from "./guard.ts";
import type { GuardingProxy } from "./proxy.ts";
import { Tabs } from "./tabs.ts";

/** Playwright's own timeout says more, so it gets to speak first. */
const GRACE_MS = 1000;
const CRASHED = "The browser crashed, and its pages and cookies are gone.";
const NO_PAGE = "No page is open: pages and cookies last only until the lane sleeps or restarts. Use navigate first.";

type Settings = Required<BrowserSettings> & { laneFolder: string };
type Files = Pick<Confinement, "isPlantable">;

export class Browser {
  readonly #settings: Settings;
  readonly #guard: Guard;
  readonly #proxy: GuardingProxy;
  readonly #files: Files;
  #tabs: Promise<Tabs> | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(settings: Settings, guard: Guard, proxy: GuardingProxy, files: Files) {
    this.#settings = settings;
    this.#guard = guard;
    this.#proxy = proxy;
    this.#files = files;
  }

  /** Calls that the model makes together run in their order. */
  run(args: BrowserArgs, signal: AbortSignal): Promise<ToolContent[]> {
    const result = this.#queue.then(() => this.#run(args, signal));
    this.#queue = result.catch(() => {});
    return result;
  }

  async end(): Promise<void> {
    const tabs = this.#tabs;
    this.#tabs = undefined;
    await tabs?.then(({ context }) => context.browser()?.close()).catch(() => {});
  }

  async #run(given: BrowserArgs, signal: AbortSignal): Promise<ToolContent[]> {
    signal.throwIfAborted();
    if (given.action === "close") return this.end().then(() => [{ type: "text", text: "The browser is closed." }]);
    const navigating = given.action === "navigate";
    const args = navigating ? { ...given, url: this.#guard.url(needed(given, "url")).href } : given;
    const notes: string[] = [];
    let tabs = await this.#tabs;
    if (tabs && !isAlive(tabs)) {
      notes.push(CRASHED);
      tabs = this.#tabs = undefined;
    }
    if (navigating) tabs ??= await this.#start();
    if (!tabs || !(tabs.current || navigating)) {
      throw new Failure([...notes, ...(tabs?.takeNotes() ?? []), NO_PAGE].join(" "));
    }
    try {
      await this.#act(tabs, args, signal);
      const [text, ...images] = await this.#look(tabs, args, signal);
      const told = [...notes, ...tabs.takeNotes()].map((note) => `[${note}]\n`).join("");
      return [{ type: "text", text: told + text }, ...images];
    } catch (error) {
      throw new Failure([...new Set([await this.#explain(error, tabs, args), ...tabs.takeNotes()])].join(" "));
    }
  }

  #start(): Promise<Tabs> {
    const { executablePath } = this.#settings;
    if (this.#files.isPlantable(executablePath)) {
      throw new Failure(
        `Refused to run ${executablePath}: a restricted agent can write there, and it would run unconfined.`,
      );
    }
    const opened = this.#proxy
      .address()
      .then((proxy) => openChromium(this.#settings, proxy, this.#settings.laneFolder));
    this.#tabs = opened.then((context) => new Tabs(context, this.#proxy));
    this.#tabs.catch(() => (this.#tabs = undefined));
    return this.#tabs;
  }

  async #act(tabs: Tabs, args: BrowserArgs, signal: AbortSignal): Promise<void> {
    const action = actions[args.action];
    if (!action) return;
    const page = tabs.current ?? (await tabs.context.newPage());
    tabs.confirming = args.confirm === true;
    tabs.unreachable = undefined;
    try {
      await this.#inTime(page, action(page, args, signal));
      await tabs.settle();
    } finally {
      tabs.confirming = false;
    }
  }

  async #look({ current: page }: Tabs, args: BrowserArgs, signal: AbortSignal): Promise<[string, ...ToolContent[]]> {
    if (!page) throw new Failure("No page is open any more.");
    const title = await this.#inTime(page, page.title());
    const heading = `Title: ${excerpt(title, 300)}\nURL: ${excerpt(page.url(), 500)}`;
    if (args.action === "screenshot") {
      const image = await this.#inTime(page, page.screenshot({ type: "jpeg", quality: 80, signal }));
      return [heading, { type: "image", data: image.toString("base64"), mimeType: "image/jpeg" }];
    }
    const outline = await this.#inTime(page, page.ariaSnapshot({ mode: "ai", signal }));
    return [`${heading}\n\n${partOf(outline, args.offset ?? 0, "read") || "[The page is empty.]"}`];
  }

  /** Not all of Playwright's calls have a timeout, and a page whose script never yields answers none. */
  async #inTime<T>(page: Page, work: Promise<T>): Promise<T> {
    const deadline = AbortSignal.timeout(this.#settings.timeout + GRACE_MS);
    try {
      return await untilAborted(work, deadline);
    } catch (error) {
      if (!deadline.aborted) throw error;
      await this.#discard(page);
      throw new Failure(`The page did not respond ${this.#within}, and was closed.`);
    }
  }

  /** If even that fails, it is the browser that is stuck. */
  #discard(page: Page): Promise<void> {
    return untilAborted(page.close(), AbortSignal.timeout(10 * GRACE_MS)).catch(() => void this.end());
  }

  get #within(): string {
    return `within ${this.#settings.timeout} ms (tools.browser.timeout)`;
  }

  async #explain(error: unknown, tabs: Tabs, { action, url }: BrowserArgs): Promise<string> {
    if (!isAlive(tabs)) {
      this.#tabs = undefined;
      return `${CRASHED} Use navigate to start it again.`;
    }
    if (isFailure(error)) return error.message;
    const [first = "", ...log] = stripVTControlCharacters(messageOf(error)).split("\n");
    const timedOut = error instanceof Error && error.name === "TimeoutError";
    if (action === "navigate") {
      // The tab may still be loading, or be about to show an error page, and either would cut off the next navigation.
      if (tabs.current) await this.#discard(tabs.current);
      if (timedOut) return `${url} did not load ${this.#within}.`;
      if (tabs.unreachable) return tabs.unreachable;
    }
    if (!timedOut) return `The action ${action} failed: ${first.replace(/^\w+\.\w+: (Error: )?/, "")}`;
    const obstacle = log.findLast((line) => /is not|intercepts|did not find|navigation/.test(line));
    return `The action ${action} did not finish ${this.#within}${obstacle?.replace(/^\W+/, ": ") ?? ""}.`;
  }
}

const isAlive = ({ context }: Tabs): boolean => context.browser()?.isConnected() === true;
