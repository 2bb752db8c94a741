import type { Database } from "./database.ts";

export class Schedules {
  constructor(_db: Database) {}
}
