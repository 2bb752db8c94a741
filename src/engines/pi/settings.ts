import type { Worker } from "../../manifest/types.ts";

/** What a Pi lane is started with. */
export interface PiSettings extends Pick<Worker, "cwd" | "model" | "thinking" | "extensions"> {
  folder: string;
  trusted: boolean;
  /** In seconds. JSON has no Infinity, so no limit is null. */
  outageTimeout: number | null;
  stallTimeout: number | null;
}
