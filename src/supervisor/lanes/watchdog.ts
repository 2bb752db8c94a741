// Notices a lane that is alive but answers nothing. It counts its own ticks rather than time, so a machine that was
// suspended or stalled condemns nobody.
import { setTimeout as pause } from "node:timers/promises";
import type { TmuxServer } from "../../tmux/server.ts";
import type { Fleet } from "../fleet.ts";
import type { LaneProcess } from "./machine.ts";

export const TICK_MS = 1000;
const TICKS_BETWEEN_PINGS = 5;
const TICKS_UNTIL_SHOWN = 5;
/** Longer than the 30 s that Pi may wait for a stale lock on its login. */
const TICKS_TO_START = 90;

interface Watch {
  launch: number;
  /** Ticks for which an answer has been due. */
  silent: number;
  /** Ticks until the next ping. */
  rest: number;
}

export class Watchdog {
  readonly #fleet: Fleet;
  readonly #tmux: TmuxServer;
  readonly #watches = new Map<string, Watch>();

  constructor(fleet: Fleet, tmux: TmuxServer) {
    this.#fleet = fleet;
    this.#tmux = tmux;
  }

  tick(): void {
    for (const id of this.#watches.keys()) if (!this.#fleet.lane(id).process) this.#watches.delete(id);
    for (const id of this.#fleet.ids()) {
      const { process } = this.#fleet.lane(id);
      if (process?.id && process.phase !== "ending") this.#check(id, process);
    }
  }

  #check(id: string, { launch, phase }: LaneProcess): void {
    const known = this.#watches.get(id);
    const watch = known?.launch === launch ? known : { launch, silent: 0, rest: 0 };
    this.#watches.set(id, watch);
    const link = this.#fleet.links.get(id);
    if (phase === "starting") {
      // One that waits for an answer or for the disk would do no better for a restart.
      const waits = link?.activity?.dialog || link?.activity?.cannotStore || this.#fleet.store.db.trouble;
      watch.silent = waits ? 0 : watch.silent + 1;
      if (watch.silent > TICKS_TO_START) void this.#condemn(id, watch, `did not start within ${TICKS_TO_START} s`);
      return;
    }
    if (watch.rest-- > 0) return;
    const limit = this.#fleet.worker(id)?.freezeTimeout ?? Number.POSITIVE_INFINITY;
    if (link && !link.pinged) {
      link.pinged = true;
      watch.silent = 0;
      link.ask("ping", {}).then(
        () => {
          Object.assign(watch, { silent: 0, rest: Math.min(TICKS_BETWEEN_PINGS, limit) - 1 });
          link.pinged = false;
          this.#show(id, false);
        },
        () => {},
      );
    } else if (++watch.silent >= limit) {
      void this.#condemn(id, watch, `answered nothing for ${limit} s`);
    } else if (watch.silent >= TICKS_UNTIL_SHOWN) {
      this.#show(id, true);
    }
  }

  #show(id: string, unresponsive: boolean): void {
    const link = this.#fleet.links.get(id);
    if (!link || link.unresponsive === unresponsive) return;
    link.unresponsive = unresponsive;
    this.#fleet.refresh(id);
  }

  /** A lane blocks on its terminal while tmux is frozen, so only a tmux that answers makes its silence proof. */
  async #condemn(id: string, watch: Watch, cause: string): Promise<void> {
    watch.silent = 0;
    const screen = await this.#tmux.lastLines(id).catch(() => undefined);
    // tmux may have thawed only just now, and the lane with it.
    await pause(TICK_MS);
    const link = this.#fleet.links.get(id);
    const recovered = link !== undefined && !link.pinged && link.ready;
    if (screen === undefined || recovered) return;
    this.#fleet.apply(id, { type: "fault", launch: watch.launch, fault: { cause: [cause, ...screen].join("\n") } });
  }
}
