import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedFleet } from "../fleet/helpers.ts";
import { listen } from "../models/helpers.ts";
import { prepareFleet } from "../rig/index.ts";
import {
  commitAll,
  contentOf,
  edit,
  exists,
  expectRefused,
  find,
  grep,
  link,
  ls,
  onHost,
  program,
  read,
  sh,
  use,
  write,
} from "./helpers.ts";

const fleet = await sharedFleet({
  workers: [
    "plain",
    { id: "listed", allowPaths: ["../current-project", "/tmp"], blockPaths: ["~/.ssh", "~/.aws", "/etc"] },
    "linked",
  ],
});
program(fleet, join(fleet.home, ".toolchain/bin/greet"), 'cat "$(dirname "$0")/../lib/greeting"');
fleet.write(join(fleet.home, ".toolchain/lib/greeting"), "hello from home");
fleet.write(join(fleet.home, ".toolchain/credentials"), "a login");
program(fleet, "node_modules/tool/cli", "cat ../node_modules/needed/text");
fleet.write("node_modules/needed/text", "hello from a package");
link(fleet, "node_modules/.bin/tool", "../tool/cli");
fleet.env.PATH = `${fleet.home}/.toolchain/bin:${fleet.root}/node_modules/.bin:${fleet.env.PATH}`;
fleet.write("../package/package.json", JSON.stringify({ name: "answer", version: "1.0.0" }));
fleet.write("../package/index.js", "module.exports = 42;");
await onHost(fleet, "tar czf answer.tgz package; mkdir current-project", "..");
for (const folder of ["plain", "listed", "origin"]) await commitAll(fleet, folder);
await onHost(fleet, "git worktree add -q ../linked -b side", "origin");
await fleet.ok("up");

describe.each(["plain", "listed"])("in the lane %s", (lane) => {
  const run = (command) => use(fleet, lane, sh(command));

  test("a command leaves nothing in the folder but an empty .pi", async () => {
    expect(await run("git status --porcelain --ignored; echo clean")).toBe("clean");
    expect(readdirSync(join(fleet.root, lane)).sort()).toEqual([".git", ".pi"]);
    expect(readdirSync(join(fleet.root, lane, ".pi"))).toEqual([]);
  });

  test("git commits as the person", async () => {
    expect(
      await run("echo a > a; git add -A && git commit -qm work && git switch -qc next && git gc -q && echo ok"),
    ).toBe("ok");
    expect(await onHost(fleet, "git log -1 --format='%an %ae %s' --name-only; git status -s", lane)).toBe(
      "Test User user@example.test work\n\na",
    );
  });

  test("npm installs and tests", async () => {
    const tarball = readFileSync(join(fleet.root, "../answer.tgz"));
    const origin = await listen(createServer((_, response) => response.end(tarball)));
    const scripts = { test: `node -p "require('answer')"` };
    fleet.write(`${lane}/package.json`, JSON.stringify({ scripts, dependencies: { answer: `${origin}/answer.tgz` } }));
    expect(await run("npm install --no-audit --no-fund --no-update-notifier && npm test -s")).toMatch(
      /added 1 .*\s42$/s,
    );
  });

  test.each([
    ["python", "python3 -c 'import json, ssl, tempfile; tempfile.TemporaryFile(); print(6 * 7)'", "42"],
    ["a compiler", "echo 'int main() { return 42; }' > m.c && cc m.c -o m; ./m; echo $?", "42"],
    ["a toolchain in the home folder", "greet", "hello from home"],
    ["a package's program that `npm run` has put on PATH", "tool", "hello from a package"],
    ["pipes and here-documents", "sort <<EOF | tr -d '\\n'\nb\na\nEOF", "ab"],
    ["process substitution and devices", "cat <(echo a) > /dev/stderr; head -c1 /dev/urandom > /dev/null", "a"],
    ["temporary files", 'f=$(mktemp) && echo a > "$f" && cat "$f" && rm "$f"', "a"],
    ["names of hosts", `node -e 'dns.lookup("localhost", 4, (e, a) => console.log(a ?? e))'`, "127.0.0.1"],
    [
      "text that only looks like an escape",
      "echo http://example.test/../etc/passwd",
      "http://example.test/../etc/passwd",
    ],
    ["a script that ends its own process group", "trap 'kill 0' EXIT; echo a; trap '' TERM", "a"],
  ])("%s", async (_, command, output) => {
    expect(await run(command)).toBe(output);
  });

  test("a command that prints its environment and processes is heard to the end", async () => {
    expect(await run("env; ps -e -ww -o args=; echo the end; exit 3")).toMatch(
      /^the end\s+Command exited with code 3$/m,
    );
  });

  test("a server started by one command serves the next, until `jobs` stops it", async () => {
    const serve = `s = http.createServer((_, r) => r.end("served")).listen(0, "127.0.0.1", () => { console.log("listening"); fs.writeFileSync("port", "" + s.address().port) })`;
    await run(`node -e '${serve}' & until [ -s port ]; do sleep 0.02; done`);
    const get = `node -e 'http.get("http://127.0.0.1:" + fs.readFileSync("port"), (r) => r.pipe(process.stdout)).on("error", (e) => console.log(e.code))'`;
    expect(await run(get)).toBe("served");
    const listed = await use(fleet, lane, { name: "jobs", args: {} });
    const [, id] = /^Job (\d+): node -e 's = http/m.exec(listed) ?? [];
    const stop = { name: "jobs", args: { stop: Number(id) } };
    expect(await use(fleet, lane, stop)).toContain("Stopped");
    expect(await run(get)).toBe("ECONNREFUSED");
    expect(await use(fleet, lane, stop)).toContain("There is no job");
  });

  test("file tools work on what the shell sees", async () => {
    await use(fleet, lane, write("deep/er/note.txt", "a canary"));
    await use(fleet, lane, edit("deep/er/note.txt"));
    expect(await run("cat deep/er/note.txt; ln -s deep/er near")).toBe("a planted");
    expect(await use(fleet, lane, read("near/note.txt"))).toBe("a planted");
    expect(await use(fleet, lane, grep("deep", "plant"))).toBe("er/note.txt:1: a planted");
    expect(await use(fleet, lane, find(".", "note.*"))).toBe("deep/er/note.txt");
    expect(await use(fleet, lane, ls("deep"))).toBe("er/");
    const temporary = await run('f=$(mktemp); echo kept > "$f"; echo "$f"');
    expect(await use(fleet, lane, read(temporary))).toBe("kept");
    await run(`rm ${temporary}`);
  });

  test.each([0, 1])("the whole of a long output can be read after exit %i", async (status) => {
    const [, file] = /Full output: (\S+?)\]/.exec(await run(`seq 3000; exit ${status}`)) ?? [];
    expect(await use(fleet, lane, { name: "read", args: { path: file, limit: 2 } })).toMatch(/^1\n2\n/);
    expect(await run(`head -1 ${file}`)).toBe("1");
  });

  test("an attachment can be read from the shell, and not changed", async () => {
    const attached = fleet.write("../table.bin", "cell\0");
    await fleet.ok("send", lane, "see", "--file", attached, "--wait");
    const [path] = /\/[^\s"]*table\.bin/.exec(fleet.server.requests[0].last.text) ?? [];
    expect(await run(`head -c4 ${path}; { echo >> ${path}; } 2> /dev/null || echo ' fixed'`)).toBe("cell fixed");
  });
});

test("a toolchain's login stays out of reach", () =>
  expectRefused(fleet, "plain", read("~/.toolchain/credentials"), "allowPaths"));

test("the private /tmp is not the host's", async () => {
  const name = `${fleet.root.split("/")[2]}-private`;
  await use(fleet, "plain", write(`/tmp/${name}`, "mine"));
  expect(await use(fleet, "plain", sh(`cat /tmp/${name}`))).toBe("mine");
  expect(exists(fleet, `/tmp/${name}`)).toBe(false);
});

test("an allowed path can be written", async () => {
  await use(fleet, "listed", write("../../current-project/a"));
  await use(fleet, "listed", sh("cd ../../current-project; cp a b"));
  expect(contentOf(fleet, "../current-project/b")).toBe("planted");
});

test("in a linked worktree git works, and the main repository's hooks and files are out of reach", async () => {
  const work = "echo a > a; git add -A && git commit -qm work && git branch x && git branch -qD x && echo ok";
  expect(await use(fleet, "linked", sh(work))).toMatch(/^ok$/m);
  expect(await onHost(fleet, "git log -1 --format=%s side", "origin")).toBe("work");
  for (const path of [".git", "../origin/.git/hooks/pre-commit", "../origin/.git/worktrees/linked/commondir"]) {
    await expectRefused(fleet, "linked", sh(`echo planted > ${path}`), "run outside the sandbox");
  }
  await expectRefused(fleet, "linked", sh("touch ../origin/planted"), "allowPaths");
});

test.each([
  ["a repository", "true"],
  [
    "a linked worktree",
    "mv .git ../main.git; git -C ../main.git config core.bare true; git -C ../main.git worktree add -q ../new main; mv ../new/.git .; git worktree repair",
  ],
])("a commit keeps the manifest and a blocked folder that %s tracks", async (_, arrange) => {
  const project = await prepareFleet({ workers: [{ id: "coder", cwd: ".", blockPaths: ["vault", ".env"] }] });
  project.write("vault/a", "a");
  project.write(".env", "keys");
  project.write(".gitignore", ".env\n");
  await commitAll(project, ".");
  await onHost(project, arrange);
  await project.ok("up");
  const said = await use(project, "coder", sh("echo a > a; git add -A && git commit -qam work"));
  expect(await onHost(project, "git log -1 --format=%s --name-status"), said).toBe("work\n\nA\ta");
});

test("a command may be longer than an argument", async () => {
  expect(await use(fleet, "linked", sh(`: ${"x".repeat(140_000)}; echo a`))).toBe("a");
});

test("a workspace below a repository's top commits once the top is allowed, and its hooks stay guarded", async () => {
  const project = await prepareFleet({ workers: [{ id: "coder", allowPaths: ["."] }] });
  await commitAll(project, ".");
  await project.ok("up");
  await use(project, "coder", sh("echo a > a; git add a && git commit -qm work"));
  expect(await onHost(project, "git log -1 --format=%s --name-status")).toBe("work\n\nA\tcoder/a");
  await expectRefused(project, "coder", sh("touch ../.git/hooks/pre-commit"), "run outside the sandbox");
});
