import fc from "fast-check";
import { expect, test } from "vitest";
import { recentMemoriesText } from "../../src/tools/memory.ts";
import { memoryStore } from "./store.ts";

test("more and rarer words rank first, in any form of the word", () => {
  const { save, texts } = memoryStore();
  for (const text of ["the staging deploys run on Fridays", "the cat", "the staging host", "a dog"]) save(text);
  expect(texts("The staging deploy?")).toEqual(["the staging deploys run on Fridays", "the staging host", "the cat"]);
});

test.each([
  ["数据库密码在保险箱里", "密码"],
  ["我的猫很胖", "猫"],
  ["東京タワーに行く", "タワー"],
  ["서울에서 만나요", "서울"],
  ["ฉันชอบกินข้าว", "ข้าว"],
  ["हिन्दी भाषा", "भाषा"],
  ["用Redis做缓存", "redis"],
  ["the Café opens", "cafe"],
  ["ship it 🚀", "🚀"],
  ["built with c++ and node.js", '"node.js* (c++'],
  ["do NOT merge", "NOT"],
])("%s is found by %s", (text, query) => {
  const { save, texts } = memoryStore();
  save(text);
  save("unrelated 码头");
  expect(texts(query)).toEqual([text]);
});

test("tags match whole, all of them, and their words are searched too", () => {
  const { save, texts } = memoryStore();
  save("one", { tags: ["build", "c++"] });
  save("two", { tags: ["builds", "c"] });
  expect(texts("", ["Build"])).toEqual(["one"]);
  expect(texts("one two", ["c"])).toEqual(["two"]);
  expect(texts("", ["build", "c"])).toEqual([]);
  expect(texts("building")).toEqual(["two", "one"]);
});

test("the index follows updates and deletions", () => {
  const { save, forget, texts } = memoryStore();
  const id = save("port 5432");
  save("port 6543", { id });
  expect([texts("5432"), texts("port")]).toEqual([[], ["port 6543"]]);
  forget(id);
  save("other");
  expect(texts("port")).toEqual([]);
});

test("an old memory is not buried by newer ones that share its common words", () => {
  const { save, texts } = memoryStore();
  for (const text of ["the server zebra", "zebra", "server client"]) save(text);
  for (let count = 0; count < 1000; count++) save(`the ${count % 2 ? "server" : "client"} ${count}`);
  expect(texts("server zebra").slice(0, 2)).toEqual(["the server zebra", "zebra"]);
  expect(texts("client server")[0]).toBe("server client");
});

test("any text is a query, and finds the memory that it was saved as", () => {
  const { save, forget, texts } = memoryStore();
  const syntax = fc.constantFrom(
    ...'" * ( ) : ^ - + { } , AND OR NOT NEAR( words: \0 \ud800 \u0301 中'.split(" "),
    " ",
  );
  const anyText = fc.array(fc.oneof(syntax, fc.string({ unit: "binary" }), fc.string())).map((parts) => parts.join(""));
  fc.assert(
    fc.property(anyText, anyText, (text, tag) => {
      const id = save(`needle ${text}`);
      texts(text, [tag]);
      expect(texts(`needle ${text}`)).toHaveLength(1);
      forget(id);
    }),
    { seed: 6, numRuns: 1500 },
  );
});

test("what a model is shown has ids, is bounded, and says what was left out", () => {
  const store = memoryStore();
  expect(recentMemoriesText(store, 5)).toBe("");
  const ids = Array.from({ length: 5 }, () => store.save("x".repeat(7000)));
  const shown = recentMemoriesText(store, 5);
  expect(shown).toContain(`[id ${ids[4]}] tester`);
  expect(shown).toMatch(/cut for length\]\n\n\[1 more left out/);
  expect(shown.length).toBeLessThan(25_000);
});
