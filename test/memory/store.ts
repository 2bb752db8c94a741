import { onTestFinished } from "vitest";
import { newId } from "../../src/store/ids.ts";
import { openStore } from "../../src/store/store.ts";

/** A store that is closed when the test ends, with short ways to write and search it. */
export function memoryStore() {
  const store = openStore(":memory:");
  onTestFinished(() => store.db.close());
  const { db, memories } = store;
  return {
    ...store,
    save(text: string, { id = newId(), tags = [] as string[], author = "tester" } = {}): string {
      db.write(() => memories.put({ id, text, tags, author, at: new Date().toISOString() }));
      return id;
    },
    forget: (id: string) => db.write(() => memories.delete(id, "tester")),
    texts: (query?: string, tags?: string[]) => memories.find({ query, tags, limit: 25 }).map(({ text }) => text),
  };
}
