// Whether a lane's process is held to its folder. A change takes effect only when the lane restarts.
import { engineOf, whyUnconfined } from "../../engines/index.ts";
import { whyPathsUnconfined } from "../../engines/unconfined.ts";
import type { Worker } from "../../manifest/types.ts";
import type { Lane } from "./machine.ts";

const MARK = ".unconfined";

/** Ends a launch digest, which is all that is stored of the settings that a process was started with. */
export const digestMark = (worker: Worker): string =>
  whyPathsUnconfined(worker) && !engineOf(worker).unconfined ? MARK : "";

export function whyLaneUnconfined(worker: Worker | undefined, { process }: Lane): string | null {
  const earlier = "it was started that way, and has yet to restart";
  return (worker && whyUnconfined(worker)) ?? (process?.config.endsWith(MARK) ? earlier : null);
}
