import { timingOf } from "../policy/timing.ts";
import { messageOf } from "../system/failure.ts";
import type { Findings } from "./findings.ts";
import type { Reader } from "./reader.ts";
import type { scheduleSettings } from "./settings.ts";
import type { Given } from "./shapes.ts";

const TIMING_KEYS = ["cron", "every", "at", "timezone"] as const;

export function checkSchedules(schedules: Given<typeof scheduleSettings>[], reader: Reader, findings: Findings): void {
  for (const schedule of schedules) {
    const place = reader.placeOf(schedule);
    const alreadyReported = TIMING_KEYS.some((key) => reader.placeOfSetting(schedule, key) && !schedule[key]);
    if (!place || alreadyReported) continue;
    try {
      timingOf(schedule);
    } catch (error) {
      findings.error(place, messageOf(error));
    }
  }
}
