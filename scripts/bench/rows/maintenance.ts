import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { databaseOf, fillHistory } from "../../../test/scale/history.ts";
import { interleave, laneNames, type Row } from "../row.ts";
import { timeOf } from "../timing.ts";

const LANES = laneNames(20);

/** The fleet is up, with its lanes stopped, so that no agent's start is timed. */
export const maintenance = ({ messages, rounds }: { messages: number; rounds: number }): Row => ({
  manifest: { workers: LANES.map((id) => ({ id, autostart: false })) },
  async measure(fleet) {
    await fleet.ok("up");
    await fleet.ok("down");
    fillHistory(databaseOf(fleet), LANES, messages);
    const [plain, archive, backup] = ["plain", "plain.tar.gz", "backup.tar.gz"].map((name) => join(fleet.home, name));
    const database = join(plain, "state.db");
    mkdirSync(plain);
    copyFileSync(databaseOf(fleet), database);
    await fleet.ok("up");
    const tar = (flags: string) => () => fleet.exec("tar", [flags, archive, "-C", plain, "state.db"]).ok();
    async function vacuum() {
      const db = new DatabaseSync(database);
      db.exec("VACUUM");
      db.close();
    }
    const commands = [
      { name: "backup", args: ["backup", backup], floor: "tar czf of the database", plainly: tar("czf") },
      { name: "restore", args: ["restore", backup, "--yes"], floor: "tar xzf of the database", plainly: tar("xzf") },
      { name: "wipe <worker>", args: ["wipe", "lane1", "--yes"], floor: "VACUUM of the database", plainly: vacuum },
    ];
    const figures = [];
    for (const { name, args, floor, plainly } of commands) {
      const sides = { floor: () => timeOf(plainly), ours: () => timeOf(() => fleet.ok(...args)) };
      const samples = await interleave({ warmUps: 1, rounds }, sides);
      const title = `CLI ${name}, at ${messages.toLocaleString("en")} messages and ten events for each`;
      figures.push({ title, unit: "ms", floor, samples, targets: [] });
    }
    return figures;
  },
});
