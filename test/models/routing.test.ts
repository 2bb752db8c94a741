import { copyFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ended, occupy, sharedFleet } from "../fleet/helpers.ts";
import { echo } from "../rig/index.ts";
import { askAfresh, askInPane, askWith, bash, bothWires, PIXEL, takeModels } from "./helpers.ts";

const fleet = await sharedFleet((server) => ({
  providers: bothWires(server),
  modelList: [
    { modelName: "cheap", model: "openai/cheap", contextWindow: 8000 },
    { modelName: "blind", model: "local/blind", images: false },
  ],
  agents: {
    defaults: { maxMediaSize: 1000, fallbackCooldown: 0 },
    modelTiers: { enabled: true, low: "cheap", medium: "", high: "anthropic/strong" },
  },
  workers: [
    { id: "routed", imageModel: "openai/eyes", imageModelFallbacks: ["anthropic/spare-eyes"] },
    { id: "pinned", model: "blind" },
  ],
}));
const picture = join(fleet.root, "a picture.png");
beforeAll(async () => {
  writeFileSync(picture, PIXEL);
  await fleet.ok("up");
});

const imagesIn = ({ body }) =>
  body.messages.flatMap(({ content }) => content ?? []).filter(({ type }) => type === "image" || type === "image_url");
const attachments = (worker) => readdirSync(join(fleet.root, ".pi/clawas/lanes", worker, "attachments"));

test.each([
  ["hello", "cheap", /^low tier, openai\/cheap: .*greeting/],
  [`Explain this:\n\`\`\`\nx = 1\n\`\`\``, "m", /^medium tier, local\/m: .*code/],
  ["Refactor the parser", "strong", /^high tier, anthropic\/strong: .*Refactor/],
])("%j goes to one tier for its whole turn, and the timeline says which and why", async (text, model, why) => {
  fleet.server.script = ({ last }) => (last.role === "user" ? bash("true") : "done");
  const after = await fleet.cursor();
  await askAfresh(fleet, "routed", text);
  expect(takeModels(fleet)).toEqual([model, model]);
  const notes = (await fleet.events(after)).filter(({ type }) => type === "model");
  expect(notes).toMatchObject([{ worker: "routed", detail: expect.stringMatching(why) }]);
});

test("typed prompts are routed too, and a worker that names its model is not", async () => {
  await askInPane(fleet, "routed", "debug the build");
  await askInPane(fleet, "routed", "thanks");
  await askAfresh(fleet, "pinned", "Refactor the parser");
  expect(takeModels(fleet)).toEqual(["strong", "cheap", "blind"]);
});

test("the lane's model stands in for a tier's that fails, or that can't hold the conversation", async () => {
  fleet.server.script = (request) => (request.model === "strong" ? { status: 503 } : "noted");
  await askAfresh(fleet, "routed", "word ".repeat(10_000));
  expect(takeModels(fleet)).toEqual(["strong", "m"]);
  expect((await askWith(fleet, "routed", "thanks")).reply).toBe("noted");
  expect(takeModels(fleet)).toEqual(["m"]);
});

test("an image goes as an image to imageModel and then its fallback, and the next turn does not", async () => {
  fleet.server.script = ({ model }) => (model === "eyes" ? { status: 500 } : "a dot");
  expect(await fleet.ok("send", "routed", "--fresh", "--wait", "--file", "a picture.png", "Look")).toBe("a dot\n");
  const data = PIXEL.toString("base64");
  expect(fleet.server.requests.map(imagesIn)).toMatchObject([
    [{ image_url: { url: `data:image/png;base64,${data}` } }],
    [{ source: { media_type: "image/png", data } }],
  ]);
  expect(takeModels(fleet)).toEqual(["eyes", "spare-eyes"]);
  await askWith(fleet, "routed", "thanks");
  expect(fleet.server.requests.map(imagesIn)).toEqual([[]]);
  expect(takeModels(fleet)).toEqual(["cheap"]);
});

test("an image that a tool reads moves the turn to imageModel", async () => {
  fleet.server.script = ({ model }) =>
    model === "eyes" ? "a dot" : { tools: [{ name: "read", args: { path: "dot.png" } }] };
  copyFileSync(picture, join(fleet.root, "routed/dot.png"));
  await askAfresh(fleet, "routed", "open it");
  expect(fleet.server.requests.map((request) => [request.model, imagesIn(request).length])).toEqual([
    ["cheap", 0],
    ["eyes", 1],
  ]);
});

test("an image for a model that takes none fails, names the remedy, and wedges nothing", async () => {
  const { state, error } = await askWith(fleet, "pinned", "Look", { files: [picture] });
  expect([state, takeModels(fleet)]).toEqual(["failed", []]);
  expect(error).toMatch(/local\/blind.*imageModel/);
  expect((await askWith(fleet, "pinned", "next")).reply).toBe("re: next");
});

test("other files are copied at once, so the lane reads what was sent, even two of one name", async () => {
  const { release } = await occupy(fleet, "pinned");
  const files = ["one", "two"].map((name) => fleet.write(`${name}/notes.txt`, `the ${name}`));
  const { id } = await fleet.json("send", "pinned", ...files.flatMap((file) => ["--file", file]));
  for (const file of files) rmSync(file);
  fleet.server.script = echo;
  release();
  const paths = [...(await ended(fleet, id)).reply.matchAll(/\[Attached file: (.*)\]/g)].map(([, path]) => path);
  const reads = paths.map((path) => ({ name: "read", args: { path } }));
  fleet.server.script = ({ last }) => (last.role === "tool" ? "read" : { tools: reads });
  await askWith(fleet, "pinned", "read them");
  expect(fleet.server.requests.at(-1).messages.slice(-2)).toMatchObject([{ text: "the one" }, { text: "the two" }]);
});

test("a file over maxMediaSize, a missing one and a folder are refused, and a repeat keeps no second copy", async () => {
  await askWith(fleet, "pinned", "fits", { files: [fleet.write("fits", "x".repeat(1000))], key: "once" });
  const before = attachments("pinned");
  await askWith(fleet, "pinned", "fits", { files: [join(fleet.root, "fits")], key: "once" });
  fleet.write("large", "x".repeat(1001));
  for (const [file, why] of [
    ["large", /1001 bytes.*maxMediaSize.*1000/],
    ["missing", /no such file/],
    [".pi", /not a regular file/],
  ]) {
    const result = await fleet.run(["send", "pinned", "--file", "fits", "--file", file, "read"]);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringMatching(why) });
  }
  expect(attachments("pinned")).toEqual(before);
  expect(fleet.server.requests).toHaveLength(1);
});
