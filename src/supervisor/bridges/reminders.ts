import type { Announce, NotifyHost } from "../../bridges/host.ts";
import { newestReport, unreadFrom } from "../../store/unread-reports.ts";
import { bundlePath } from "../../system/build.ts";
import { localDay } from "../../system/calendar.ts";
import { messageOf } from "../../system/failure.ts";
import { clockTime, excerpt } from "../../system/text.ts";
import type { Part } from "../parts.ts";
import { promptIn, REMINDER_TOPIC, SCHEDULE_SENDER } from "../schedules/wording.ts";
import type { Supervisor } from "../supervisor.ts";
import { MAIN } from "../wording.ts";
import { filedReport } from "./hosts.ts";

const MAX_SHOWN = 5;
const MAX_ANNOUNCED = 100;

/** Shows the main agent's unread timed work in `status`, and announces it if no `notify` rule is there to do so. */
export class Reminders implements Part {
  readonly #supervisor: Supervisor;
  readonly #host: () => NotifyHost;
  readonly #closing = new AbortController();
  #following: Promise<void> | undefined;

  constructor(supervisor: Supervisor, host: () => NotifyHost) {
    this.#supervisor = supervisor;
    this.#host = host;
  }

  reload(): void {
    // It rejects when the fleet goes down.
    this.#following ??= this.#follow().catch(() => {});
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#following;
  }

  notices(): string[] {
    const { store, fleet } = this.#supervisor;
    const held = store.messages.count(MAIN, "held") > 0 && fleet.standings.heldReason(MAIN);
    return [...(held ? [`Timed work for the main agent is held: ${held}.`] : []), ...this.#due()];
  }

  #due(): string[] {
    const due = unreadFrom(this.#supervisor.store.db, SCHEDULE_SENDER, MAX_SHOWN + 1);
    if (due.length === 0) return [];
    const lines = due.slice(0, MAX_SHOWN).map(({ at, text }) => {
      const time = `${localDay(new Date(at))} ${clockTime(at).slice(0, 5)}`;
      return `Reminder, due ${time}: ${excerpt(promptIn(text), 200)}`;
    });
    if (due.length > MAX_SHOWN) lines.push("More are due. `orchestrator reports` prints them all.");
    return [[...lines, "Timed work waits for the main agent, which `orchestrator chat` opens."].join("\n")];
  }

  async #follow(): Promise<void> {
    const { store, configuration } = this.#supervisor;
    const { signal } = this.#closing;
    for (let seen = newestReport(store.db); ; ) {
      const look = () => {
        const rows = unreadFrom(store.db, SCHEDULE_SENDER, MAX_ANNOUNCED, seen);
        return rows.length > 0 ? rows : undefined;
      };
      const rows = await store.changes.until([REMINDER_TOPIC], look, signal);
      seen = rows.at(-1)?.seq ?? seen;
      if (configuration.manifest.bridges?.notify.length) continue;
      try {
        const host = this.#host();
        const reports = rows.filter(({ seq }) => host.isUnattended(seq)).map((row) => filedReport(store, row));
        if (reports.length === 0) continue;
        const { announce }: { announce: Announce } = await import(bundlePath("notify.mjs"));
        await announce(host, reports, signal);
      } catch (error) {
        signal.throwIfAborted();
        store.events.add({ type: "notify", detail: `Can't show a reminder on the desktop: ${messageOf(error)}.` });
      }
    }
  }
}
