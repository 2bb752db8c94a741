// A cleaner of temporary folders spares sockets, but takes the plain files beside them once they are old.
import { statSync } from "node:fs";
import { Failure } from "../../system/failure.ts";
import type { Supervisor } from "../supervisor.ts";
import { makeRunFolder } from "./place.ts";

/** Each failed attempt is an event, so a disk that stays full is not tried at every tick. */
const RETRY_MS = 60_000;

const isLost = (path: string): boolean => !statSync(path, { throwIfNoEntry: false })?.size;

/** Keeps tmux's configuration and the copy of the fleet's environment in place. Each launch writes its own script. */
export class RunFiles {
  readonly #supervisor: Pick<Supervisor, "place" | "configuration" | "log">;
  #retryAt = 0;

  constructor(supervisor: Pick<Supervisor, "place" | "configuration" | "log">) {
    this.#supervisor = supervisor;
  }

  restore(): void {
    if (performance.now() < this.#retryAt) return;
    if (!this.#write()) this.#retryAt = performance.now() + RETRY_MS;
  }

  /** Throws unless the next supervisor will find them. Without them it would have another shell's keys. */
  require(): void {
    if (this.#write()) return;
    throw new Failure(
      `The supervisor was not replaced, since it can't save the fleet's environment in ${this.#supervisor.place.runFolder}. ` +
        "Make room there, and try again.",
    );
  }

  /** Says whether the environment is saved now. */
  #write(): boolean {
    const { place, configuration, log } = this.#supervisor;
    try {
      if (isLost(place.tmuxConfig)) makeRunFolder(place);
      if (isLost(place.savedEnvironment)) configuration.save();
    } catch (error) {
      void log.write(error);
    }
    return !isLost(place.savedEnvironment);
  }
}
