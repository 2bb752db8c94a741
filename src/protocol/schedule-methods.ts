// Timed work, as a person's client sees it.
import * as z from "zod";
import type { Message } from "./methods.ts";

const name = z.string().min(1);

export const scheduleParams = {
  schedules: z.strictObject({ worker: name.optional() }),
  addSchedule: z.strictObject({
    worker: name,
    prompt: z.string(),
    cron: z.string().optional(),
    every: z.string().optional(),
    at: z.string().optional(),
    timezone: z.string().optional(),
    fresh: z.boolean().optional(),
  }),
  removeSchedule: z.strictObject({ id: name }),
  runSchedule: z.strictObject({ id: name }),
};

export interface ScheduleResults {
  schedules: ScheduleView[];
  addSchedule: ScheduleView;
  removeSchedule: ScheduleView;
  /** Null for a pulse of the main agent, which goes to the main mailbox as a report. */
  runSchedule: Message | null;
}

export type ScheduleSource = "manifest" | "person" | "agent" | "heartbeat" | "cron" | "pulse";

export interface ScheduleView {
  /** `<worker>:<name>`. A pulse's name is its folder's. */
  id: string;
  worker: string;
  source: ScheduleSource;
  title: string;
  /** In words, such as `every 15m`. */
  when: string;
  prompt: string;
  /** When it is next due. Null if it will not run by itself. */
  next: string | null;
  /** When it last ran. */
  last: string | null;
  /** The file that defines it, if a workspace file does. */
  file: string | null;
  /** Why it does not run. */
  problem: string | null;
}
