import { explainSettings, MAIN, readSources } from "../../../manifest/index.ts";
import type { Explained, ExplainedAgent, SettingsInForce } from "../../../protocol/setting-methods.ts";
import { badInput } from "../../../system/failure.ts";
import type { Run } from "../../command.ts";
import { flagsOf, type OverrideOptions } from "../../flags.ts";
import { withFleet } from "../../fleet.ts";
import { type Cell, heading, printJson, printTable, say } from "../../output.ts";
import { settingsInForce, shellDifference } from "../../running-fleet.ts";

/** Says which fleet, manifest and environment the settings are those of. */
function scopeOf(name: string, running: SettingsInForce, agent: ExplainedAgent): string[] {
  const id = agent.replica ?? name;
  const { manifestError, variables, stale } = running;
  const lines = [
    id === MAIN
      ? "This describes the main agent in the running fleet's environment. A `chat` or `run` takes its own shell's."
      : `This describes ${id}${agent.replica ? `, the first lane of ${name},` : ""} in the running fleet.`,
  ];
  if (variables.length > 0) lines.push(`From \`up\`: ${variables.join(", ")}.`);
  if (agent.variables?.length) lines.push(`From its \`restart\`: ${agent.variables.join(", ")}.`);
  lines.push(...shellDifference(running));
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

const valueText = ({ value, fleet }: Explained, source = ""): string =>
  textOf(value) + source + (fleet ? `, within the fleet's ${fleet.value} (${fleet.source})` : "");

function rowOf([name, setting]: [string, Explained]): Cell[] {
  const { source, next, shell } = setting;
  const aside = (lead: string, other?: Explained) =>
    other ? `, ${lead} ${valueText(other, ` (${other.source})`)}` : "";
  const text = valueText(setting) + aside("and after its restart", next) + aside("but from this shell", shell);
  return [name, [source, source === "built-in" ? "dim" : "cyan"], text];
}

export const run: Run<OverrideOptions & { json?: boolean }> = ({ folder, args: [id = MAIN], options }) =>
  withFleet(folder, async (client) => {
    const { root } = client;
    const typed = flagsOf(options);
    const running = await settingsInForce(client, { worker: id, flags: typed });
    const agent = running?.agent ?? explainSettings(root, readSources(root), process.env, id, typed);
    const { settings, flagError } = agent;
    if (flagError && typed) throw badInput(flagError);
    if (options.json) printJson(settings);
    else printTable([heading("SETTING", "SOURCE", "VALUE"), ...Object.entries(settings).map(rowOf)]);
    if (running) say(scopeOf(id, running, agent).join("\n"));
    if (running && typed) say("The flags that you gave here are a preview, and change nothing.");
    if (flagError) say(`${id} was started with flags that no longer fit, and are left out here:\n${flagError}`);
    return undefined;
  });
