import type * as PiModule from "@earendil-works/pi-coding-agent";

export type Pi = typeof PiModule;

/** Loads the bundle that the `pi` command itself runs. The package's main entry takes three times as long. */
export function loadPi(): Promise<Pi> {
  return import(new URL("bundle/index.js", import.meta.resolve("@earendil-works/pi-coding-agent")).href);
}
