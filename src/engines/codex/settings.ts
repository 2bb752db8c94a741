import type { Worker } from "../../manifest/types.ts";
import type { HostedSettings } from "../hosted/settings.ts";
import type { Access } from "./access.ts";

/** Names its journals. */
export const ENGINE = "codex";

/** What a Codex lane is started with. */
export interface CodexSettings extends HostedSettings, Pick<Worker, "id" | "thinking"> {
  access: Access;
  /** A cost cap applies, so the model must have a price. */
  needsPrices: boolean;
}
