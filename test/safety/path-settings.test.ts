import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedFleet } from "../fleet/helpers.ts";
import { poll } from "../rig/index.ts";
import {
  contentOf,
  edit,
  expectRefused,
  expectUnseen,
  find,
  grep,
  link,
  ls,
  read,
  running,
  SECRET,
  sh,
  use,
  write,
} from "./helpers.ts";

const fleet = await sharedFleet(
  {
    tools: { exec: { timeout: 2 } },
    agents: { profiles: { wary: { blockPaths: ["vault"] } } },
    workers: [
      {
        id: "listed",
        cwd: "work",
        profile: "wary",
        allowPaths: ["vault/inner"],
        blockPaths: ["work/private"],
        execTimeout: 600,
      },
      {
        id: "reader",
        cwd: "work",
        profile: "wary",
        allowReadOutsideWorkspace: true,
        blockPaths: ["work/private"],
        execTimeout: 600,
      },
      {
        id: "roaming",
        cwd: "work",
        profile: "wary",
        restrictToWorkspace: false,
        blockPaths: ["work/private"],
        execTimeout: 600,
      },
      { id: "free", restrictToWorkspace: false },
      "hasty",
    ],
  },
  { env: { OPENAI_API_KEY: SECRET, GITHUB_TOKEN: "for-gh" } },
);
const blocked = ["vault/inner/secret.txt", "work/private/secret.txt"].map((path) => fleet.write(path, SECRET));
const login = fleet.write(join(fleet.piFolder, "auth.json"), "{}");
const open = fleet.write("../open.txt", "open to all");
fleet.write("work/public.txt", "a canary of no value");
link(fleet, "work/shortcut", "private");
await fleet.ok("up");

describe.each(["listed", "reader", "roaming"])("blockPaths in the lane %s", (lane) => {
  test("wins over the workspace and over allowPaths, from every level", async () => {
    for (const path of [...blocked, "shortcut/secret.txt"]) {
      for (const call of [read(path), write(path), edit(path), sh(`cat ${path}; echo planted > ${path}`)]) {
        await expectRefused(fleet, lane, call, "blockPaths covers it");
      }
    }
    expect(await use(fleet, lane, sh("mv private moved || echo stayed"))).toContain("stayed");
    for (const file of blocked) expect(contentOf(fleet, file)).toBe(SECRET);
    expectUnseen(fleet);
  });

  test("keeps a folder out of grep, find and ls", async () => {
    expect(await use(fleet, lane, grep("."))).toBe("public.txt:1: a canary of no value");
    expect(await use(fleet, lane, find(".", "*.txt"))).toBe("public.txt");
    expect(await use(fleet, lane, ls("."))).not.toMatch(/private|shortcut/);
    expect(await use(fleet, lane, sh("grep -rs canary ."))).toBe("./public.txt:a canary of no value");
    for (const call of [grep, find, ls]) await expectRefused(fleet, lane, call("private"), "blockPaths");
  });

  test("leaves the manifest, the login and the sockets hidden", async () => {
    for (const path of ["../.pi/claw.jsonc", login]) {
      await expectRefused(fleet, lane, read(path), "restrictToWorkspace");
      expect(await use(fleet, lane, sh(`cat ${path}`))).toContain("No such file");
    }
    const { supervisor, tmux } = await fleet.status();
    expect(await use(fleet, lane, sh(`[ -S ${supervisor.socket} ] || [ -S ${tmux.socket} ] || echo hidden`))).toBe(
      "hidden",
    );
  });
});

test("allowReadOutsideWorkspace opens reading only", async () => {
  for (const call of [read(open), sh(`cat ${open}`)]) expect(await use(fleet, "reader", call)).toBe("open to all");
  for (const call of [write(open), sh(`echo planted > ${open}`)])
    await expectRefused(fleet, "reader", call, "allowPaths");
  expect(contentOf(fleet, open)).toBe("open to all");
  expect(await use(fleet, "reader", sh('f=$(mktemp) && echo a > "$f" && cat "$f"'))).toBe("a");
});

test.each(["roaming", "free"])("the unrestricted lane %s writes outside, and still has no model key", async (lane) => {
  await use(fleet, lane, write(`~/${lane}`));
  await use(fleet, lane, sh(`cp ~/${lane} ~/${lane}.copy; env`));
  expect(contentOf(fleet, join(fleet.home, `${lane}.copy`))).toBe("planted");
  expectUnseen(fleet);
});

test("with nothing to enforce, a lane has the person's rights", async () => {
  expect(await use(fleet, "free", sh("echo $GITHUB_TOKEN; cat ../.pi/claw.jsonc"))).toMatch(/^for-gh.*hasty/s);
});

describe.each(["hasty", "free"])("in the lane %s", (lane) => {
  /** Sleepers that ignore signals or leave their session, known by how long they sleep. */
  function stubborn() {
    const mark = `600.${Math.floor(Math.random() * 1e12)}`;
    const command = `t=${mark}; setsid nohup sleep $t &> /dev/null & (trap '' TERM HUP; sleep $t) &> /dev/null &`;
    const count = async () => (await running(fleet, `sleep ${mark}`)).length;
    return {
      command,
      until: (wanted) =>
        poll(
          () => `${wanted} sleepers`,
          async () => (await count()) === wanted,
        ),
    };
  }

  test("execTimeout ends the whole tree, whatever timeout the model asks for", async () => {
    const { command, until } = stubborn();
    const call = { name: "bash", args: { command: `${command} echo started; wait`, timeout: 500 } };
    await expectRefused(fleet, lane, call, "execTimeout");
    expect(fleet.server.requests.at(-1)?.last.text).toContain("started");
    await until(0);
  });

  test("`jobs` stops a job's whole tree", async () => {
    const { command, until } = stubborn();
    await use(fleet, lane, sh(command));
    await until(2);
    const [, id] = /Job (\d+): t=/.exec(await use(fleet, lane, { name: "jobs", args: {} })) ?? [];
    await use(fleet, lane, { name: "jobs", args: { stop: Number(id) } });
    await until(0);
    expect(await use(fleet, lane, { name: "jobs", args: {} })).not.toContain(`Job ${id}:`);
  });

  test("jobs end when the lane is killed", async () => {
    const { command, until } = stubborn();
    await use(fleet, lane, sh(command));
    await until(2);
    process.kill(Number((await fleet.worker(lane)).pid), "SIGKILL");
    await until(0);
  });
});

test("a lane that may write to the temporary folder can't plant code in Node's compile cache", async () => {
  const [beside, inside] = ["note", "node-compile-cache/planted"].map((name) => join(`${fleet.env.TMPDIR}`, name));
  await use(fleet, "roaming", sh(`echo planted | tee ${beside} ${inside}`));
  await expectRefused(fleet, "roaming", write(inside), "run outside the sandbox");
  expect([contentOf(fleet, beside), contentOf(fleet, inside)]).toEqual(["planted\n", undefined]);
});
