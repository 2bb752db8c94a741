import { expect, test } from "vitest";
import { KeyValues } from "../../src/store/key-values.ts";
import { Outbox } from "../../src/store/outbox.ts";
import { holdOpenWork, keepSpending } from "../../src/store/restored.ts";
import { openStore } from "../../src/store/store.ts";
import { temporaryPath } from "../store/folder.ts";

test("nothing that was under way in a restored database goes on by itself, but for another machine's work", () => {
  const store = openStore(":memory:");
  const { db, changes, landings, messages } = store;
  const bookmarks = new KeyValues(db, "discord/");
  const add = (kind, target: string | null = null) =>
    messages.add({ kind, sender: "human", recipient: "coder", text: "" }, "queued", target).id;
  const ids = db.write(() => {
    landings.add({ id: "landing", worker: "coder", requester: "human", chain: null, force: 0 });
    bookmarks.set("channel", "a post");
    new Outbox(db, changes).add("channel", "key", "a reply");
    return [add("request"), add("outcome"), add("startup"), add("task"), add("request", "far")];
  });

  expect(holdOpenWork(store)).toBe(2);

  expect(ids.map((id) => messages.get(id)?.state)).toEqual(["held", "held", "cancelled", "cancelled", "queued"]);
  expect(landings.get("landing")?.state).toBe("cancelled");
  expect([bookmarks.get("channel"), db.all("SELECT * FROM discord_outbox")]).toEqual([undefined, []]);
  // A landing renews its chain, which must not release these.
  expect(store.chains.heldIn(ids[0] ?? "")).toEqual([]);
});

test("today's spending is the greater of the two counts, in tokens and in dollars", () => {
  const path = temporaryPath("state.db");
  const [present, restored] = [openStore(path), openStore(":memory:")];
  const spend = ({ db, usage }, worker: string, input: number, cost: number) =>
    db.write(() => usage.add(worker, { process: worker, seq: 1, model: "m", input, output: 0, cost }));
  spend(present, "more", 300, 3);
  spend(restored, "more", 100, 1);
  spend(present, "less", 10, 0.5);
  spend(restored, "less", 20, 1);
  spend(present, "new", 5, 2);
  present.db.close();

  expect(keepSpending(restored.db, path)).toBe(true);

  expect(restored.usage.spentToday("more")).toMatchObject({ fleet: { tokens: 325, dollars: 6 }, keyDollars: 6 });
});
