import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Client } from "../../../src/protocol/client.ts";
import { interleave, laneNames, type Row } from "../row.ts";
import { newPrompt, timeOf } from "../timing.ts";

const CLIENTS = 16;
const SENDS_EACH = 200;
const PLAN = { warmUps: 1, rounds: 7 };
/** One for each round, so that no queue comes near its limit. */
const workers = laneNames(PLAN.warmUps + PLAN.rounds);

const perSecond = async (sendAll: () => unknown) => (CLIENTS * SENDS_EACH * 1000) / (await timeOf(sendAll));

/** The lanes are stopped, so this times acceptance alone. Each client waits for one answer before it sends again. */
export const throughput: Row = {
  manifest: { workers: workers.map((id) => ({ id, autostart: false })) },
  async measure(fleet, defer) {
    await fleet.ok("up");
    await fleet.client.call("down", { workers });
    const clients = Array.from({ length: CLIENTS }, () => new Client(fleet.root));
    for (const client of clients) defer(() => client.close());
    const unused = [...workers];
    const sendAll = () => {
      const to = unused.splice(0, 1);
      return Promise.all(
        clients.map(async (client) => {
          for (let sent = 0; sent < SENDS_EACH; sent++) await client.call("send", { to, text: newPrompt() });
        }),
      );
    };

    // On the same disk as the store, and as durable.
    const db = new DatabaseSync(join(fleet.root, "floor.db"));
    defer(() => db.close());
    db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE messages (recipient TEXT, text TEXT)");
    const insert = db.prepare("INSERT INTO messages VALUES (?, ?)");
    const commitEach = () => {
      for (let sent = 0; sent < CLIENTS * SENDS_EACH; sent++) insert.run("lane", newPrompt());
    };

    const samples = await interleave(PLAN, { floor: () => perSecond(commitEach), ours: () => perSecond(sendAll) });
    const title = `Accepted sends, ${CLIENTS} clients`;
    return [
      { title, unit: "a second", floor: "one SQLite commit each", samples, targets: [{ of: "floor", atLeast: 2 }] },
    ];
  },
};
