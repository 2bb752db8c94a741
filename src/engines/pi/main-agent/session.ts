import { EventEmitter, once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { printable } from "../../../system/text.ts";

/** Pi has no event for the end of some things, such as a branch summary. */
const RECHECK_MS = 500;

export interface Session {
  api: ExtensionAPI;
  context: ExtensionContext;
}

/** Pi's session of the moment. After /new or /reload the old `api` and `context` throw, so nobody else keeps them. */
export class Sessions {
  current: Session | undefined;
  readonly #changes = new EventEmitter();
  #dialogOpen = false;

  enter(api: ExtensionAPI, context: ExtensionContext): void {
    // Pi finishes with its event before anything that waits goes on.
    const changed = () => void setImmediate(() => this.#changes.emit("change"));
    this.current = { api, context };
    this.#dialogOpen = false;
    api.on("session_shutdown", () => {
      this.current = undefined;
    });
    api.on("ui_prompt_start", () => {
      this.#dialogOpen = true;
    });
    api.on("ui_prompt_end", () => {
      this.#dialogOpen = false;
      changed();
    });
    api.on("agent_settled", changed);
    changed();
  }

  /** The session, if a turn may start in it now. */
  get free(): Session | undefined {
    return !this.#dialogOpen && this.current?.context.isIdle() ? this.current : undefined;
  }

  async untilFree(signal: AbortSignal, suits: (session: Session) => boolean = () => true): Promise<Session> {
    for (;;) {
      signal.throwIfAborted();
      const session = this.free;
      if (session && suits(session)) return session;
      const waiting = new AbortController();
      const options = { signal: waiting.signal, ref: false };
      await Promise.race([once(this.#changes, "change", options), pause(RECHECK_MS, undefined, options)]);
      waiting.abort();
    }
  }

  notify(text: string, type: "info" | "warning" | "error" = "info"): void {
    this.current?.context.ui.notify(printable(text), type);
  }
}
