import { explainSettings, type Flags, MAIN, readSources } from "../../../manifest/index.ts";
import type { Client } from "../../../protocol/client.ts";
import type { Explained, ExplainedAgent, SettingsInForce } from "../../../protocol/setting-methods.ts";
import { badInput } from "../../../system/failure.ts";
import type { Run } from "../../command.ts";
import { flagsOf, type OverrideOptions } from "../../flags.ts";
import { withFleet } from "../../fleet.ts";
import { type Cell, heading, printJson, printTable, say } from "../../output.ts";
import { runningInputs, settingsInForce } from "../../running-fleet.ts";

/** In place of a supervisor that is too old to be asked. */
async function explainFromCopy(client: Client, id: string, typed: Flags | undefined): Promise<ExplainedAgent> {
  const { sources, env, flags } = await runningInputs(client);
  return explainSettings(client.root, sources, id === MAIN ? process.env : env, id, typed ?? flags[id]);
}

/** Says which fleet, manifest and environment the settings are those of. */
function scopeOf(id: string, { manifestError, variables, stale }: SettingsInForce, agent: ExplainedAgent): string[] {
  const lines = [
    id === MAIN
      ? "This describes a `chat` from this shell. For a lane of the running fleet, name its worker."
      : `This describes ${id} in the running fleet, under the environment that it was given, not this shell's.`,
  ];
  if (id === MAIN && variables.length > 0) lines.push(`Its lanes have ${variables.join(", ")} from \`up\`.`);
  if (agent.host) lines.push(`${id} runs on ${agent.host}, whose manifest and environment may differ. Ask there.`);
  if (manifestError) lines.push(`The saved manifest is broken, so the last good one holds:\n${manifestError}`);
  if (stale.includes(id)) {
    const compared = Object.values(agent.settings).some(({ next }) => next);
    lines.push(`${id} has yet to restart to take a change${compared ? "" : ", so some of these may not hold yet"}.`);
  }
  return lines;
}

function textOf(value: unknown): string {
  if (value === null) return "(unset)";
  if (Array.isArray(value)) return value.join(", ") || "(none)";
  if (typeof value !== "object") return String(value);
  return textOf(Object.entries(value).map(([tier, model]) => `${tier}: ${model}`));
}

function rowOf([name, { value, source, fleet, next }]: [string, Explained]): Cell[] {
  const shared = fleet ? `, within the fleet's ${fleet.value} (${fleet.source})` : "";
  const pending = next ? `, and after its restart ${textOf(next.value)} (${next.source})` : "";
  return [name, [source, source === "built-in" ? "dim" : "cyan"], textOf(value) + shared + pending];
}

export const run: Run<OverrideOptions & { json?: boolean }> = ({ folder, args: [id = MAIN], options }) =>
  withFleet(folder, async (client) => {
    const { root } = client;
    const typed = flagsOf(options);
    const running = await settingsInForce(client, { worker: id, flags: typed, env: process.env });
    const agent = running
      ? (running.agent ?? (await explainFromCopy(client, id, typed)))
      : explainSettings(root, readSources(root), process.env, id, typed);
    const { settings, flagError } = agent;
    if (flagError && typed) throw badInput(flagError);
    if (options.json) printJson(settings);
    else printTable([heading("SETTING", "SOURCE", "VALUE"), ...Object.entries(settings).map(rowOf)]);
    if (running) say(scopeOf(id, running, agent).join("\n"));
    if (flagError) say(`${id} was started with flags that no longer fit, and are left out here:\n${flagError}`);
    return undefined;
  });
