// The process in a Claude lane's pane, and behind `chat`. Claude's own program is its child.
import { Failure } from "../../system/failure.ts";
import { runHosted } from "../hosted/run.ts";
import { ClaudeAgent } from "./agent.ts";
import { codeOf, findInstall, moduleOf, NOT_INSTALLED } from "./install.ts";
import { Pane } from "./pane.ts";
import { type ClaudeSettings, ENGINE } from "./settings.ts";
import { nameOf, priceOf } from "./usage.ts";

const install = findInstall();

await runHosted<ClaudeSettings>({
  engine: ENGINE,
  runsOutside: install ? [codeOf(install), install.program] : [],
  async create(lane) {
    const { endpoint, needsPrice } = lane.settings;
    if (!install) throw new Failure(NOT_INSTALLED);
    if (needsPrice && !priceOf(endpoint)) {
      throw new Failure(
        `maxDailyCost needs a price for ${nameOf(endpoint)}, and none is known. Give it a modelList entry with a cost.`,
      );
    }
    const { query } = await import(moduleOf(install));
    return new ClaudeAgent(lane, { ...install, query }, lane.link.chat?.once ? undefined : new Pane(lane));
  },
});
