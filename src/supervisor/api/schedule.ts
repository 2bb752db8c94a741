import type { scheduleParams } from "../../protocol/schedule-methods.ts";
import type { ScheduleActions } from "../../tools/schedule.ts";
import type { Supervisor } from "../supervisor.ts";
import type { Caller } from "./agent.ts";
import type { Methods } from "./person.ts";

export const scheduleMethods = (_supervisor: Supervisor): Methods<keyof typeof scheduleParams> => ({});

export const scheduleActions = (_supervisor: Supervisor, _caller: Caller): ScheduleActions => ({});
