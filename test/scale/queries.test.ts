import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { forgetLane } from "../../src/store/forget.ts";
import { recapSince } from "../../src/store/recap.ts";
import { openStore } from "../../src/store/store.ts";
import { fillHistory } from "./history.ts";

const folder = mkdtempSync(join(tmpdir(), "history-"));
fillHistory(join(folder, "state.db"), ["a", "b", "c"], 3600);
const store = openStore(join(folder, "state.db"));
const { db, messages, reports, events, overview, usage } = store;

afterAll(() => {
  db.close();
  rmSync(folder, { recursive: true });
});

/** SQLite's plans for all the statements that `act` runs. */
function plansOf(act): string {
  const spies = ["all", "get", "iterate", "run"].map((method) => vi.spyOn(db, method));
  act();
  const statements = spies.flatMap((spy) => spy.mock.calls);
  vi.restoreAllMocks();
  return statements
    .flatMap(([sql, ...values]) => db.all(`EXPLAIN QUERY PLAN ${sql}`, ...values).map(({ detail }) => detail))
    .join("\n");
}

const aDayAgo = Date.now() - 86_400_000;

test.each(
  Object.entries({
    "a report's chain": () => reports.chainOf("report9"),
    "a lane's reports": () => reports.page({ workers: ["a"], last: 20 }),
    "a lane's recent events": () => events.page({ workers: ["a"], since: new Date(aDayAgo).toISOString() }),
    "a lane's timeline": () => overview.timeline({ worker: "a" }),
    "the open messages": () => messages.page({}),
    "a page of all messages": () => messages.page({ all: true, after: 100 }),
    "a page of a lane's messages": () => messages.page({ all: true, workers: ["a"] }),
    "the failed messages": () => messages.failed(),
    "a chain": () => [messages.openInChain("past9"), messages.inChain("past9")],
    "the last day": () => recapSince(store, aDayAgo),
    "today's usage": () => [usage.spentToday("a"), usage.unpricedToday(), overview.today()],
    "wiping a lane": () => forgetLane(store, "gone"),
  }),
)("%s: no table of the history is read through", (_, act) => {
  const plans = plansOf(act);
  expect(plans).toContain("SEARCH");
  expect(plans).not.toMatch(/SCAN (messages|events|reports|usage|usage_minutes|near)\b/);
});

test("a lane's latest failure is found without sorting its others", () => {
  expect(plansOf(() => messages.latestFailure("a"))).toBe("SEARCH messages USING INDEX messages_failed (recipient=?)");
  expect(messages.latestFailure("a")?.id).toBe("past3492");
});

test("the pages of some lanes' messages hold each of them once, in order, whatever its state and kind", () => {
  db.write(() => {
    for (const kind of ["request", "startup"])
      messages.add({ kind, sender: "human", recipient: "a", text: "" }, "queued");
  });
  const seqs = [];
  for (let page = { cursor: 0, more: true }; page.more; ) {
    page = messages.page({ all: true, workers: ["a", "c"], after: page.cursor });
    seqs.push(...page.items.map(({ seq }) => seq));
  }
  expect(seqs).toHaveLength(2402);
  expect(seqs).toEqual(db.all("SELECT seq FROM messages WHERE recipient != 'b' ORDER BY seq").map(({ seq }) => seq));
});
