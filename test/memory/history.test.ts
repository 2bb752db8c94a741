import { expect, test } from "vitest";
import { MAX_VERSIONS } from "../../src/store/memory/versions.ts";
import { memoryStore } from "./store.ts";

test("however often agents rewrite a memory, its history is bounded and holds the first text and the user's", () => {
  const { save, forget, memories } = memoryStore();
  const id = save("imported", { author: "pi-clawa" });
  save("mine", { id, author: "human" });
  // The same text under an agent's name must not count as the agent's alone.
  save("mine", { id, author: "lane" });
  for (let round = 0; round < 5 * MAX_VERSIONS; round++) save(`junk ${round}`, { id, author: `subagent-${round}` });
  forget(id);

  const history = memories.history(id);
  expect(history).toHaveLength(MAX_VERSIONS + 2);
  expect(history[0]).toMatchObject({ text: `junk ${5 * MAX_VERSIONS - 1}`, state: "deleted" });
  expect(history.slice(-2)).toMatchObject([
    { version: 2, text: "mine", author: "human", endedBy: "lane" },
    { version: 1, text: "imported" },
  ]);
});

test("saving a memory as it is makes no version", () => {
  const { save, memories } = memoryStore();
  const id = save("same");
  save("same", { id });
  expect(memories.history(id)).toMatchObject([{ version: 1, state: "current" }]);
});
