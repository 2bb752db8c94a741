import { badInput } from "../../../system/failure.ts";
import type { Run } from "../../command.ts";
import { withFleet } from "../../fleet.ts";
import { printJson } from "../../output.ts";
import { printMemory } from "./show.ts";

export const run: Run<{ to?: string; json?: boolean }> = ({ folder, args: [id = ""], options }) =>
  withFleet(folder, async (client) => {
    const version = options.to === undefined ? undefined : Number(options.to);
    if (version !== undefined && !(Number.isSafeInteger(version) && version >= 1)) {
      throw badInput("--to takes a version's number, as `orchestrator memory history` shows it.");
    }
    const memory = await client.call("memory.restore", { id, version });
    if (options.json) printJson(memory);
    else printMemory(id, memory, "restored");
    return undefined;
  });
