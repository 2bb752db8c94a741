import { HEARTBEAT_OK } from "../../policy/reports.ts";
import type { Schedule } from "../../policy/schedule.ts";

export const SCHEDULE_SENDER = "schedule";

/** Announced when timed work has gone to the main mailbox. */
export const REMINDER_TOPIC = "reminders";

export const scheduleId = (worker: string, name: string): string => `${worker}:${name}`;

/** A run's key is its schedule's id, `@`, and an id of its own. */
export const scheduleOfRun = (key: string): string => key.replace(/@\w*$/, "");

/** A person's prompt reaches the model exactly as typed. What an agent may have written says where it comes from. */
export function runText(worker: string, { source, name, title, file, prompt }: Schedule): string {
  if (source === "manifest" || source === "person") return prompt;
  const opening = {
    agent: `Your schedule ${scheduleId(worker, name)} is due.`,
    heartbeat: `Heartbeat: do what ${file}, below, asks for.`,
    cron: `The job "${title}" of ${file} is due.`,
    pulse: `The pulse "${title}" (${file}) is due.`,
  }[source];
  return `[${opening} If there is nothing to do or to tell, reply with only ${HEARTBEAT_OK}.]\n\n${prompt}`;
}

const OPENING = new RegExp(`^\\[.*? reply with only ${HEARTBEAT_OK}\\.\\]\\n\\n`);

/** A run's text without what `runText` has put in front for the model. */
export const promptIn = (text: string): string => text.replace(OPENING, "");
