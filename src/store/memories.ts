import type { Database } from "./database.ts";

export class Memories {
  constructor(_db: Database) {}
}
