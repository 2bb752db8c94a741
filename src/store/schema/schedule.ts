export const SCHEDULE_TABLES = "";
