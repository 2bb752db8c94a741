import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Client } from "../../../protocol/client.ts";
import { messageOf } from "../../../system/failure.ts";
import { printable } from "../../../system/text.ts";
import { applyChange, NO_VIEW } from "../../../views/fleet-view.ts";
import { followFleet } from "../../../views/follow.ts";
import type { Link } from "../../link.ts";
import { registerCommands } from "./commands.ts";
import { Inbox } from "./inbox.ts";
import { monitorLines } from "./monitor.ts";
import { Sessions } from "./session.ts";
import { WaitingInbox } from "./waiting-inbox.ts";

/** What makes an interactive Pi the main agent, in `chat` and as a package. It outlives each of Pi's sessions. */
export class MainAgent {
  readonly #link: Link<unknown>;
  /** The person's. Nothing that the model says reaches it. */
  readonly #client: Client;
  readonly #sessions = new Sessions();
  readonly #inbox: Inbox | WaitingInbox;
  #monitor: string[] = [];
  #started = false;

  constructor(link: Link<unknown>, root: string) {
    this.#link = link;
    this.#client = new Client(root);
    this.#inbox = new (link.chat?.guest ? WaitingInbox : Inbox)(link, this.#sessions);
    link.closed.addEventListener("abort", () => {
      this.#client.close();
      this.#show([printable(messageOf(link.closed.reason))]);
    });
  }

  /** Call it as each session's extensions load. */
  extend(api: ExtensionAPI): void {
    api.on("session_start", (_, context) => this.enter(api, context));
  }

  /** In place of `extend`, where the session has started already. */
  enter(api: ExtensionAPI, context: ExtensionContext): void {
    this.#sessions.enter(api, context);
    registerCommands(api, this.#client);
    this.#show(this.#monitor);
    if (this.#inbox instanceof WaitingInbox) this.#inbox.enter(api);
    if (this.#started) return;
    this.#started = true;
    for (const work of [this.#startLanes(), this.#monitorLanes(), this.#inbox.run()]) {
      work.catch((error) => this.#link.closed.aborted || this.#sessions.notify(messageOf(error), "error"));
    }
  }

  /** The turn that tool calls belong to, in a turn that reports have started. */
  turn(): string | undefined {
    const report = this.#inbox instanceof Inbox && this.#inbox.current?.report;
    return report ? `report:${report}` : undefined;
  }

  async #startLanes(): Promise<void> {
    const { notices } = await this.#client.call("up", { keepStopped: true });
    if (notices.length > 0) this.#sessions.notify(notices.join("\n"), "warning");
  }

  async #monitorLanes(): Promise<void> {
    let view = NO_VIEW;
    for await (const change of followFleet(this.#client.root, this.#link.closed)) {
      view = applyChange(view, change);
      const lines = [
        ...(view.status ? monitorLines(view.status) : []),
        ...(view.outage ? [printable(view.outage)] : []),
      ];
      if (!this.#link.closed.aborted) this.#show(lines);
    }
  }

  #show(lines: string[]): void {
    this.#monitor = lines;
    this.#sessions.current?.context.ui.setWidget("lanes", lines.length > 0 ? lines : undefined);
  }
}
