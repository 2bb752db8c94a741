import { returnedRequest } from "./model.ts";
import type { Verdict } from "./run.ts";

const VIOLATIONS_SHOWN = 30;

function tally(names: string[]): string {
  const parts = [...Map.groupBy(names, (name) => name)].map(([name, { length }]) => `${length} ${name}`);
  return names.length > 0 ? `${names.length} (${parts.join(", ")})` : "0";
}

export function summaryOf({ records, resumed, violations, evidence }: Verdict): string {
  const { acknowledged, messages, conversations, kills } = records;
  const fromLanes = messages.filter(({ from }) => from in conversations);
  const entered = Object.values(conversations).flatMap((conversation) => conversation.entered);
  return [
    `Acknowledged:   ${tally(acknowledged.map(({ steer }) => (steer ? "steers" : "queued")))}`,
    `Between lanes:  ${tally(fromLanes.map(({ text }) => (returnedRequest(text) ? "outcomes" : "delegations")))}`,
    `Entered:        ${tally(entered.map(({ joins }) => (joins ? "joined a turn" : "began a turn")))}`,
    `Ended as:       ${tally(messages.map(({ state }) => state))}`,
    `Faults:         ${tally(kills.map(({ target }) => target))}`,
    `Fell asleep:    ${records.sleeps}`,
    `Crossed over:   ${messages.filter(({ copy }) => copy).length}`,
    `Lanes resumed:  ${resumed.length}`,
    ...resumed.map((why) => `  ${why}`),
    `Violations:     ${violations.length}`,
    ...violations.slice(0, VIOLATIONS_SHOWN).map((violation) => `  ${violation}`),
    ...(evidence ? [`Evidence:       ${evidence}`] : []),
  ].join("\n");
}
