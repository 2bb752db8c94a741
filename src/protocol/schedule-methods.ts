export const scheduleParams = {};

export type ScheduleResults = object;
