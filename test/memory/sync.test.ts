import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { syncMemories } from "../../src/supervisor/memory/sync.ts";
import { neutralEnv } from "../rig/environment.ts";
import { poll } from "../rig/waiting.ts";
import { temporaryPath } from "../store/folder.ts";
import { bareRemote, git } from "./remote.ts";
import { memoryStore } from "./store.ts";

function machine(usualRemote: string) {
  const store = memoryStore();
  const folder = temporaryPath("memory.git");
  const sync = ({ remote = usualRemote, env = {}, signal = new AbortController().signal } = {}) =>
    syncMemories(store, { remote, folder, env: { ...neutralEnv, ...env }, signal });
  return { ...store, folder, sync, all: () => store.texts().sort() };
}

test("two machines that sync at once converge: both texts of a conflict, deletions, an edit over a deletion", async () => {
  const remote = bareRemote();
  const [a, b] = [machine(remote.path), machine(remote.path)];
  for (const id of ["disputed", "gone", "rescued", "retagged"]) a.save(id, { id });
  expect(await a.sync()).toMatchObject({ sent: 4 });
  expect(await b.sync()).toMatchObject({ received: 4, sent: 0 });

  a.save("A says so", { id: "disputed" });
  b.save("B says no", { id: "disputed" });
  a.forget("gone");
  a.forget("rescued");
  b.save("still needed", { id: "rescued" });
  a.save("retagged", { id: "retagged", tags: ["new"] });
  b.save("reworded", { id: "retagged" });
  const outcomes = await Promise.all([a.sync(), b.sync()]);
  expect(outcomes.flatMap(({ conflicts }) => conflicts)).toEqual(["disputed"]);
  await Promise.all([a.sync(), b.sync()]);

  expect(a.all()).toEqual(b.all());
  expect(a.memories.get("disputed").text).toMatch(/A says so.*B says no|B says no.*A says so/s);
  expect(a.all().slice(1)).toEqual(["reworded", "still needed"]);
  expect(b.texts("", ["new"])).toEqual(["reworded"]);
  expect(remote.files()).toEqual(["memories/disputed.md", "memories/rescued.md", "memories/retagged.md"]);
  expect(await a.sync()).toEqual({ received: 0, sent: 0, conflicts: [], skipped: [] });
});

test("a sync keeps the texts that it replaces or deletes and every tag, and passes a purge on", async () => {
  const remote = bareRemote();
  const a = machine(remote.path);
  for (const id of ["edited", "gone", "secret"]) a.save(`mine: ${id}`, { id });
  a.save("too many for a file", { id: "overfull", tags: Array.from({ length: 2000 }, (_, index) => `tag${index}`) });
  expect(await a.sync()).toMatchObject({ sent: 3, skipped: ["memories/overfull.md"] });
  const tags = [..."abcdefghijklm", "t".repeat(60)];
  remote.edit({ "memories/edited.md": `---\ntags: ${tags}\n---\ntheirs`, "memories/gone.md": null });
  a.db.write(() => a.memories.purge("secret"));
  expect(a.memories.sync.base("secret").text).toBe("");
  await a.sync();
  expect(a.memories.history("edited")).toMatchObject([
    { text: "theirs", tags },
    { text: "mine: edited", state: "replaced", endedBy: "knowledge.remote" },
  ]);
  expect(a.memories.history("gone")).toMatchObject([{ text: "mine: gone", state: "deleted" }]);
  expect(remote.files()).toEqual(["memories/edited.md"]);
});

test("a person's edits are read, and the repository's other files stay as they are", async () => {
  const remote = bareRemote();
  const a = machine(remote.path);
  const odd = 'ops/我的 "note"';
  remote.edit({ "README.md": "Ours.", "memories/logo.png": "png", [`memories/${odd}.md`]: "By hand.\n" });
  a.save("port 1", { id: "port", tags: ["db"] });
  a.save("doomed", { id: "doomed" });
  await a.sync();
  expect(a.all()).toEqual(["By hand.", "doomed", "port 1"]);
  remote.edit({
    "memories/port.md": remote.read("memories/port.md").replace("port 1", "port 2"),
    "memories/doomed.md": null,
    "memories/binary.md": Buffer.from([0xff, 0]),
    "memories/huge.md": "x".repeat(300_000),
  });
  a.save("Revised.", { id: odd });
  expect(await a.sync()).toMatchObject({ received: 2, sent: 1, skipped: ["memories/binary.md", "memories/huge.md"] });
  expect([a.all(), a.texts("", ["db"])]).toEqual([["Revised.", "port 2"], ["port 2"]]);
  expect(remote.read(`memories/${odd}.md`)).toContain("Revised.");
  expect([remote.read("README.md"), remote.read("memories/logo.png")]).toEqual(["Ours.", "png"]);
});

test("a new remote, or a history that was rolled back, deletes nothing", async () => {
  const [first, second] = [bareRemote(), bareRemote()];
  const a = machine(first.path);
  expect(await a.sync()).toMatchObject({ sent: 0 });
  for (const id of ["one", "two"]) {
    a.save(id, { id });
    await a.sync();
  }
  git(first.path, "update-ref", "HEAD", "HEAD~");
  await a.sync();
  await a.sync({ remote: second.path });
  expect(a.all()).toEqual(["one", "two"]);
  for (const remote of [first, second]) expect(remote.files()).toEqual(["memories/one.md", "memories/two.md"]);
});

test("a push that arrived unnoticed, and locks left in the clone, cause no conflict and no loss", async () => {
  const remote = bareRemote();
  const a = machine(remote.path);
  a.save("first", { id: "m" });
  a.save("brief", { id: "brief" });
  remote.hook("post-receive", "touch arrived; exec sleep 60");
  const cut = new AbortController();
  const cutOff = a.sync({ signal: cut.signal });
  await poll(
    () => "the push",
    () => existsSync(join(remote.path, "arrived")),
  );
  cut.abort();
  await expect(cutOff).rejects.toThrow("abort");
  rmSync(join(remote.path, "hooks", "post-receive"));
  writeFileSync(join(a.folder, "refs/memory/fetched.lock"), "");

  a.save("second", { id: "m" });
  a.forget("brief");
  expect(await a.sync()).toMatchObject({ conflicts: [], received: 0, sent: 2 });
  expect([a.all(), remote.files()]).toEqual([["second"], ["memories/m.md"]]);
});

test("a refused push is reported and sent later, and a remote is never an option", async () => {
  const remote = bareRemote();
  const a = machine(remote.path);
  a.save("kept");
  remote.hook("pre-receive", "echo read only >&2; exit 1");
  await expect(a.sync()).rejects.toThrow("read only");
  await expect(a.sync({ remote: "--version:x" })).rejects.toThrow(/strange hostname/);
  remote.hook("pre-receive", "exit 0");
  expect(await a.sync({ env: { GIT_DIR: "/nowhere", GIT_WORK_TREE: "/nowhere" } })).toMatchObject({ sent: 1 });
});

/** Serves the repository on loopback, to one login. */
async function overHttp(repository: string, login: string): Promise<string> {
  const server = createServer((request, response) => {
    if (request.headers.authorization !== `Basic ${btoa(login)}`) {
      return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    }
    const service = /git-(upload|receive)-pack/.exec(request.url)[0];
    const listing = request.method === "GET";
    response.setHeader("content-type", `application/x-${service}-${listing ? "advertisement" : "result"}`);
    if (listing) response.write(`${(service.length + 15).toString(16).padStart(4, "0")}# service=${service}\n0000`);
    const args = [service.slice(4), "--stateless-rpc", ...(listing ? ["--advertise-refs"] : []), repository];
    const child = spawn("git", args, { env: neutralEnv });
    request.pipe(child.stdin);
    child.stdout.pipe(response);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return `127.0.0.1:${server.address().port}/kb.git`;
}

test("credentials in the URL work, and reach no command line, config or error; without them nobody is asked", async () => {
  const remote = bareRemote();
  remote.edit({ "README.md": "Ours." });
  const address = await overHttp(remote.path, "me:canary@1");
  const a = machine(`http://me:canary%401@${address}`);
  const [trace, askpass] = ["trace", "askpass"].map((name) => join(dirname(a.folder), name));
  writeFileSync(askpass, `#!/bin/sh\ntouch "$0.ran"`, { mode: 0o755 });
  const env = { GIT_TRACE: trace, GIT_ASKPASS: askpass, SSH_ASKPASS: askpass };
  a.save("private");
  expect(await a.sync({ env })).toMatchObject({ sent: 1 });
  const refusal = await a.sync({ env, remote: `http://me:canary2@${address}` }).catch(String);
  expect(refusal).toContain("Authentication failed");
  await expect(a.sync({ env, remote: `http://${address}` })).rejects.toThrow("prompts disabled");

  expect(readFileSync(trace, "utf8")).toContain("git-remote-http");
  expect(refusal + readFileSync(trace, "utf8") + readFileSync(join(a.folder, "config"), "utf8")).not.toContain(
    "canary",
  );
  expect(existsSync(`${askpass}.ran`)).toBe(false);
});

test("a password with a slash in it works, and reaches no error", async () => {
  const address = await overHttp(bareRemote().path, "me:canary/1+=");
  const a = machine(`http://me:canary/1+=@${address}`);
  a.save("private");
  expect(await a.sync()).toMatchObject({ sent: 1 });
  expect(await a.sync({ remote: `http://me:canary/2@${address}` }).catch(String)).not.toContain("canary");
  const portOrPassword = await a.sync({ remote: `http://localhost:1/canary@${address}` }).catch(String);
  expect(portOrPassword).toContain("can be read in two ways");
  expect(portOrPassword).not.toContain("canary");
});

test("a memory too large for a file stays here, and makes no commit at each sync", async () => {
  const remote = bareRemote();
  const a = machine(remote.path);
  a.save("x ".repeat(140_000), { id: "large" });
  a.save("small", { id: "small" });
  expect(await a.sync()).toMatchObject({ sent: 1, skipped: ["memories/large.md"] });
  expect(await a.sync()).toMatchObject({ sent: 0 });
  expect(git(remote.path, "rev-list", "--count", "HEAD").trim()).toBe("1");
  expect(a.all()).toHaveLength(2);
});

test("huge front matter is not parsed, but kept as text", async () => {
  const remote = bareRemote();
  const keys = Array.from({ length: 20_000 }, (_, index) => `k${index}: 1\n`).join("");
  remote.edit({ "memories/wide.md": `---\n${keys}---\nText.` });
  const a = machine(remote.path);
  await a.sync();
  expect(a.all()[0].slice(0, 9)).toBe("---\nk0: 1");
});
