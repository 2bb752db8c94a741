// cron/jobs.json, in PicoClaw's format. Only its prompts are taken: a command would run outside every limit.
import * as z from "zod";
import { badInput, messageOf } from "../system/failure.ts";
import { excerpt } from "../system/text.ts";
import { broken, MOST_FILE_SCHEDULES, orBroken, type Schedule, withinAgentRate } from "./schedule.ts";
import { LONGEST_INTERVAL, type Timing, timingOf } from "./timing.ts";

export const JOBS_FILE = "cron/jobs.json";
export const JOBS = { name: JOBS_FILE, source: "cron", file: JOBS_FILE } as const;

const END_OF_9999 = 253_402_300_799_000;

const fileShape = z.object({ jobs: z.array(z.unknown()).nullable() });
/** A job whose id could not be typed or stored is named by its position. */
const named = z.object({ id: z.union([z.string().regex(/^[^\p{Cc}\p{Cs}]{1,100}$/u), z.number()]) });
const jobShape = z.object({
  name: z.string().nullish(),
  enabled: z.boolean().nullish(),
  schedule: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("at"), atMs: z.int().min(0).max(END_OF_9999) }),
    z.object({ kind: z.literal("every"), everyMs: z.int().min(1).max(LONGEST_INTERVAL) }),
    z.object({ kind: z.literal("cron"), expr: z.string().max(500), tz: z.string().nullish() }),
  ]),
  payload: z.object({ message: z.string().nullish(), command: z.string().nullish() }),
});

function parsed<Value>(shape: z.ZodType<Value>, given: unknown): Value {
  const result = shape.safeParse(given);
  if (result.success) return result.data;
  const issues = result.error.issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  throw badInput(`${issues.join("; ")}.`);
}

function timingIn(schedule: z.infer<typeof jobShape>["schedule"]): Timing {
  if (schedule.kind === "at") return { kind: "at", time: schedule.atMs };
  if (schedule.kind === "every") return { kind: "every", ms: schedule.everyMs };
  return timingOf({ cron: schedule.expr, timezone: schedule.tz || undefined });
}

const idOf = (job: unknown): string | undefined => named.safeParse(job).data?.id.toString();

function jobIn(given: unknown, index: number, jobs: unknown[]): Schedule[] {
  const id = idOf(given);
  const taken = id !== undefined && jobs.slice(0, index).some((earlier) => idOf(earlier) === id);
  const identity = { ...JOBS, name: `cron/${id === undefined || taken ? `#${index + 1}` : id}` };
  return orBroken(identity, () => {
    if (taken) throw badInput(`An earlier job has its id, "${id}".`);
    const { name, enabled, schedule, payload } = parsed(jobShape, given);
    const prompt = payload.message?.trim();
    if (!prompt) throw badInput(`It has no payload.message${payload.command ? ", and commands are never run" : ""}.`);
    const timing = withinAgentRate(timingIn(schedule));
    const off = enabled === false ? "disabled" : undefined;
    return [{ ...identity, title: excerpt(name || prompt, 60), timing, prompt, off }];
  });
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badInput(`It is not JSON: ${excerpt(messageOf(error), 200)}`);
  }
}

/** A broken job does not stop the others. Throws if the file as a whole can't be read. */
export function jobsIn(text: string): Schedule[] {
  if (text.trim() === "") return [];
  const jobs = parsed(fileShape, jsonIn(text)).jobs ?? [];
  const excess = broken(JOBS, `Only the first ${MOST_FILE_SCHEDULES} of its ${jobs.length} jobs are read.`);
  return [...jobs.slice(0, MOST_FILE_SCHEDULES).flatMap(jobIn), ...(jobs.length > MOST_FILE_SCHEDULES ? [excess] : [])];
}
