// A long past, written straight into the database and the transcripts. The benchmark uses it too.
import { join } from "node:path";
import { openStore } from "../../src/store/store.ts";
import { DATABASE } from "../../src/system/state-files.ts";
import type { Fleet } from "../rig/fleet.ts";

const DAYS = 100;
const DAY_MS = 86_400_000;
const EVENTS_A_MESSAGE = 10;

export const databaseOf = (fleet: Fleet): string => join(fleet.root, ".pi", "clawas", DATABASE);

/** Over the last 100 days, the lanes took these messages in turn. Each left a report and ten events; one in 97 failed. */
export function fillHistory(database: string, lanes: string[], messages: number): void {
  const { db } = openStore(database);
  const start = Date.now() - DAYS * DAY_MS;
  const gap = Math.floor((DAYS * DAY_MS) / (messages + 1));
  const counting = (count: number) => `WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT ${count})`;
  db.write(() => {
    db.run("CREATE TEMP TABLE names (place INTEGER PRIMARY KEY, name TEXT)");
    db.run("INSERT INTO names SELECT key, value FROM json_each(?)", JSON.stringify(lanes));
    db.run(`${counting(messages)}
      INSERT INTO messages (id, kind, sender, recipient, chain, key, steer, fresh, state, createdAt, endedAt, error, reply, text)
      SELECT 'past' || i, 'request', 'human', name, 'past' || i, 'key' || i, 0, 0, iif(i % 97, 'done', 'failed'),
             ${start} + i * ${gap}, ${start} + i * ${gap} + 1, iif(i % 97, NULL, 'It failed.'),
             iif(i % 97, 'Result ' || hex(randomblob(150)), NULL), 'Task ' || hex(randomblob(100))
      FROM n CROSS JOIN names ON place = i % ${lanes.length}`);
    db.run(`INSERT INTO reports (id, worker, key, chain, at, text)
      SELECT 'report' || seq, recipient, id, chain, endedAt, coalesce(reply, error) FROM messages ORDER BY seq`);
    db.run(`${counting(EVENTS_A_MESSAGE)}
      INSERT INTO events (at, type, worker, message, detail)
      SELECT createdAt, CASE i WHEN 0 THEN 'queued' WHEN 4 THEN 'running' WHEN 6 THEN 'report' WHEN 7 THEN state ELSE 'state' END,
             recipient, iif(i IN (0, 4, 7), id, NULL), iif(i IN (0, 6, 7), substr(text, 1, 100), 'idle')
      FROM messages CROSS JOIN n`);
    db.run(`INSERT INTO usage (day, worker, model, responses, input, output, cost) SELECT date(createdAt / 1000, 'unixepoch', 'localtime'), recipient, 'local/m',
      count(*), 900 * count(*), 90 * count(*), NULL FROM messages GROUP BY 1, 2`);
    db.run(
      `INSERT INTO usage_minutes SELECT createdAt / 60000, 990 * count(*), 0, 990 * count(*) FROM messages GROUP BY 1`,
    );
  });
  db.close();
}

/** A Pi transcript of answered messages, compacted after every `cycle` of them. Each adds 2 KB or so. */
export function longTranscript(cwd: string, turns: number, cycle = 50): string {
  const timestamp = new Date().toISOString();
  const entries: object[] = [{ type: "session", version: 3, id: "long", timestamp, cwd }];
  const add = (entry: object) => {
    const place = entries.length;
    entries.push({ ...entry, id: `e${place}`, parentId: place > 1 ? `e${place - 1}` : null, timestamp });
    return `e${place}`;
  };
  const nothing = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const usage = { ...nothing, totalTokens: 0, cost: { ...nothing, total: 0 } };
  const from = { api: "openai-completions", provider: "local", model: "m", usage, stopReason: "stop", timestamp: 0 };
  for (let turn = 1; turn <= turns; turn++) {
    const mail = { customType: "message", display: true, details: { deliveries: [`past${turn}#1`] } };
    const prompt = add({ type: "custom_message", ...mail, content: `Task ${turn}. ${"Do it. ".repeat(60)}` });
    const content = [{ type: "text", text: `Result ${turn}. ${"It is done. ".repeat(85)}` }];
    add({ type: "message", message: { role: "assistant", content, ...from } });
    if (turn % cycle === 0)
      add({ type: "compaction", summary: `Summary ${turn}.`, firstKeptEntryId: prompt, tokensBefore: 20_000 });
  }
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
}
