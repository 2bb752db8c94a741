// When timed work is due. Times are milliseconds since 1970, and the present is always passed in.
import { Cron } from "croner";
import { badInput, messageOf } from "../system/failure.ts";
import { excerpt } from "../system/text.ts";

export type Timing =
  | { kind: "cron"; cron: string; timezone: string }
  | { kind: "every"; ms: number }
  | { kind: "at"; time: number }
  | { kind: "manual" };

/** A timing as people and agents write it. */
export interface WrittenTiming {
  cron?: string;
  every?: string;
  at?: string;
  timezone?: string;
}

/** The daily moments at which they begin and end. */
export interface QuietHours {
  from: Timing;
  to: Timing;
}

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
const UNITS = { d: DAY, h: HOUR, m: MINUTE, s: 1000 };
export const LONGEST_INTERVAL = 3650 * UNITS.d;

const INTERVAL = /^(\d+) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)$/;
const EVERY_HOUR = /^(([*?]|0-23)(\/1)?|@hourly)$/i;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d?:\d\d)(:\d\d)?(\.\d+)? ?(Z|[+-]\d\d:?\d\d)?)?$/;

const quoted = (text: string) => `"${excerpt(text, 70)}"`;

let machineZone: string | undefined;

/** The zone that is named, else this machine's. */
function zoneOf(name: string | undefined): string {
  if (name === undefined) {
    const local = machineZone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
    machineZone = local && local !== "Etc/Unknown" ? local : "UTC";
    return machineZone;
  }
  try {
    new Intl.DateTimeFormat("en", { timeZone: name });
    return name;
  } catch {
    throw badInput(`${quoted(name)} is not a time zone. Give one such as Europe/Berlin or UTC.`);
  }
}

export function intervalOf(text: string): number {
  const [, count, unit = ""] = INTERVAL.exec(text.trim().toLowerCase()) ?? [];
  const ms = Number(count) * UNITS[unit[0] as keyof typeof UNITS];
  if (ms > 0 && ms <= LONGEST_INTERVAL) return ms;
  throw badInput(`${quoted(text)} is not an interval. Give one such as 30s, 15m, 2h or 1d, of at most 3650d.`);
}

function momentOf(text: string, timezone: string): number {
  const [, day, clock = "00:00", seconds = ":00", fraction = "", offset] = MOMENT.exec(text.trim().toUpperCase()) ?? [];
  const written = `${day}T${clock.padStart(5, "0")}${seconds}`;
  // Date takes 30 February for a day in March.
  const exists = new Date(`${written}Z`).toJSON()?.startsWith(written);
  const time =
    exists && (offset ? Date.parse(written + fraction + offset) : firstMomentOf(Date.parse(`${written}Z`), timezone));
  if (typeof time === "number" && !Number.isNaN(time)) return time;
  throw badInput(`${quoted(text)} is not a time. Give one such as 2030-01-31T09:00, with or without Z or +01:00.`);
}

function checkCron(cron: string): void {
  const advice = 'Give minute, hour, day, month and weekday, such as "0 9 * * 1-5".';
  let first: Date | null;
  try {
    // Croner would take text with a colon for a single date.
    if (cron.includes(":")) throw new Error("it has a colon");
    first = new Cron(cron, { timezone: "UTC" }).nextRun(new Date(0));
  } catch (error) {
    const why = excerpt(messageOf(error), 200).replace(/^CronPattern: |\.$/g, "");
    throw badInput(`${quoted(cron)} is not a cron expression: ${why}. ${advice}`);
  }
  if (!first) throw badInput(`The cron expression ${quoted(cron)} matches no day.`);
}

/** Throws a `badInput` Failure that says what to write instead. */
export function timingOf({ cron, every, at, timezone }: WrittenTiming): Timing {
  if ([cron, every, at].filter((given) => given !== undefined).length !== 1) {
    throw badInput("Give exactly one of cron, every and at.");
  }
  if (at !== undefined) return { kind: "at", time: momentOf(at, zoneOf(timezone)) };
  if (cron !== undefined) {
    checkCron(cron.trim());
    return { kind: "cron", cron: cron.trim(), timezone: zoneOf(timezone) };
  }
  if (timezone !== undefined) zoneOf(timezone);
  return { kind: "every", ms: intervalOf(every ?? "") };
}

const clockFormats = new Map<string, Intl.DateTimeFormat>();

/** How far the zone's clocks are ahead of UTC at that time. */
function offsetAt(time: number, timeZone: string): number {
  const key = timeZone.toLowerCase();
  const format = clockFormats.get(key) ?? new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  clockFormats.set(key, format);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(time)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}

/** When the zone's clocks first show `reading`, which is given as if in UTC, or when they jump over it. */
function firstMomentOf(reading: number, zone: string): number {
  const offsets = [reading - UNITS.d, reading + UNITS.d].map((time) => offsetAt(time, zone));
  const moments = offsets.map((offset) => reading - offset).sort((a, b) => a - b);
  const shown = moments.find((time) => time + offsetAt(time, zone) === reading);
  if (shown !== undefined) return shown;
  let change = Math.floor(Math.min(...moments) / MINUTE) * MINUTE;
  while (change + offsetAt(change, zone) < reading) change += MINUTE;
  return change;
}

function isForEveryHour(cron: string): boolean {
  const fields = cron.split(/\s+/);
  return EVERY_HOUR.test(fields[fields.length > 5 ? 2 : 1] ?? cron);
}

/** Croner doubles or drops a time at a change of the clocks if the cron names several, so it is given no zone. */
function cronSlotAfter(cron: string, timezone: string, now: number): number | null {
  // It follows elapsed time, and so runs in both of two hours that read the same.
  if (isForEveryHour(cron)) return new Cron(cron, { timezone }).nextRun(new Date(now))?.getTime() ?? null;
  const readings = new Cron(cron, { timezone: "UTC" });
  let reading = readings.nextRun(new Date(now + offsetAt(now, timezone)));
  for (; reading; reading = readings.nextRun(reading)) {
    const slot = firstMomentOf(reading.getTime(), timezone);
    if (slot > now) return slot;
  }
  return null;
}

/** The first slot after `now`, if there is one. An interval counts from `anchor`, so late runs don't make it drift. */
export function slotAfter(timing: Timing, now: number, anchor = now): number | null {
  switch (timing.kind) {
    case "cron":
      return cronSlotAfter(timing.cron, timing.timezone, now);
    case "every":
      return anchor + (Math.floor((now - anchor) / timing.ms) + 1) * timing.ms;
    case "at":
      return timing.time > now ? timing.time : null;
    case "manual":
      return null;
  }
}

/**
 * Whether `due` is later than the next slot can be, which shows that the machine's clock has gone back. A small step
 * back must repeat no run. As in cron(8), that is up to three hours for a time of day. For the others it is a minute.
 */
export function isTooFarAhead(timing: Timing, due: number, now: number): boolean {
  const step = timing.kind === "cron" && !isForEveryHour(timing.cron) ? 3 * HOUR : MINUTE;
  return due > now + step && due > (slotAfter(timing, now + step) ?? due);
}

/** That time, or the end of the quiet hours that it falls in. */
export function outsideQuietHours(time: number, quiet: QuietHours | undefined): number {
  const [from, to] = quiet ? [slotAfter(quiet.from, time), slotAfter(quiet.to, time)] : [];
  return from && to && to < from ? to : time;
}

/** Whether two of its slots can be less than a minute apart. */
export function isSubMinute(timing: Timing): boolean {
  if (timing.kind !== "cron") return timing.kind === "every" && timing.ms < MINUTE;
  const [seconds = "", ...others] = timing.cron.split(/\s+/);
  return others.length >= 5 && !/^\d+$/.test(seconds);
}

export function timingInWords(timing: Timing): string {
  switch (timing.kind) {
    case "cron":
      return `cron ${timing.cron} (${timing.timezone})`;
    case "every": {
      const [unit, size] = Object.entries(UNITS).find(([, size]) => timing.ms % size === 0) ?? ["s", 1000];
      return `every ${timing.ms / size}${unit}`;
    }
    case "at":
      return `at ${new Date(timing.time).toISOString().replace(".000", "")}`;
    case "manual":
      return "manual";
  }
}
