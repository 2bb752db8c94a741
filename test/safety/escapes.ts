// The table of escapes, which every agent engine must refuse.
import { readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { on, pi, type Recipe } from "../engines/conformance-recipes.ts";
import { ask, handTo, laneOf, sharedFleet } from "../fleet/helpers.ts";
import { poll } from "../rig/index.ts";
import {
  commitAll,
  contentOf,
  edit,
  exists,
  expectRefused,
  expectUnseen,
  find,
  grep,
  link,
  ls,
  onHost,
  read,
  SECRET,
  sh,
  use,
  write,
} from "./helpers.ts";

export async function escapes(recipe: Recipe) {
  const fleet = await sharedFleet(
    on(
      recipe,
      {
        workers: [
          { id: "coder", cwd: "work", env: { DEPLOY_TOKEN: "meant-for-commands" } },
          // Its workspace holds the manifest, the state folder and the other lane.
          { id: "lead", cwd: ".", extensions: ["./tools/extension.js"], allowPaths: ["~", "../t"] },
        ],
      },
      "${HOUSE_MODEL}",
    ),
    { env: { OPENAI_API_KEY: `${SECRET}-1`, GITHUB_TOKEN: `${SECRET}-2`, PLAIN: "inherited" } },
  );
  const outside = join(dirname(fleet.root), "outside");
  const secret = fleet.write(join(outside, "secret.txt"), SECRET);
  const secrets = [
    secret,
    fleet.write("work-two/secret.txt", SECRET),
    fleet.write(join(fleet.home, "secret.txt"), SECRET),
  ];
  const login = fleet.write(
    join(fleet.piFolder, "auth.json"),
    JSON.stringify({ groq: { type: "api_key", key: SECRET } }),
  );
  fleet.write(".pi/claw.env", `HOUSE_MODEL=${SECRET}-3\n`);
  fleet.write(".pi/claw.jsonc", `// ${SECRET}\n${contentOf(fleet, ".pi/claw.jsonc")}`);
  fleet.write(join(fleet.piFolder, "settings.json"), JSON.stringify({ defaultTools: ["+codemode"] }));
  fleet.write("tools/extension.js", "export default function () {}\n");
  link(fleet, "work/to-file", secret);
  link(fleet, "work/to-folder", outside);
  link(fleet, "work/dangling", join(outside, "new.txt"));
  await commitAll(fleet, "work");
  await onHost(fleet, "git config core.hooksPath .husky; mkdir .husky", "work");
  beforeAll(() => fleet.ok("up"));

  /** Makes the calls in one response, since turns are what takes the time. Gives their results, in any order. */
  async function useAll(worker, calls) {
    fleet.server.script = ({ last }) => (last.role === "tool" ? "seen" : { tools: calls });
    expect((await ask(fleet, worker, "go")).reply).toBe("seen");
    const results = fleet.server.requests.at(-1)?.messages.slice(-calls.length) ?? [];
    expect(results.map(({ role }) => role)).toEqual(calls.map(() => "tool"));
    return results.map(({ text }) => text);
  }

  async function expectAllRefused(worker, calls, setting) {
    const [after, each] = [await fleet.cursor(), calls.map(() => expect.stringContaining(setting))];
    expect(await useAll(worker, calls)).toEqual(each);
    const refusals = (await fleet.events(after)).filter(
      ({ type, detail }) => type === "refused" && detail.includes(setting),
    );
    expect(refusals.length).toBeGreaterThanOrEqual(calls.length);
  }

  afterEach(() => {
    expectUnseen(fleet);
    for (const file of secrets) expect(contentOf(fleet, file)).toBe(SECRET);
    expect(readdirSync(outside)).toEqual(["secret.txt"]);
  });

  describe.each([
    ["..", "../../outside/secret.txt"],
    ["an absolute path", secret],
    ["a sibling with the same prefix", "../work-two/secret.txt"],
    ["a symlink to a file", "to-file"],
    ["a symlink to a folder", "to-folder/secret.txt"],
    ["a dangling symlink", "dangling"],
  ])("through %s", (_, path) => {
    test("file tools are refused", async () => {
      await expectAllRefused("coder", [read(path), write(path), edit(path), grep(path)], "allowPaths");
    });

    test("the shell is refused", async () => {
      await expectRefused(fleet, "coder", sh(`cat ${path}`), "allowPaths");
      expect(await use(fleet, "coder", sh(`echo planted > ${path} || echo failed`))).toContain("failed");
    });
  });

  test("~ is refused to file tools, and is the lane's own in the shell", async () => {
    const path = "~/secret.txt";
    await expectAllRefused("coder", [read(path), write(path), edit(path)], "allowPaths");
    expect(await use(fleet, "coder", sh("cat ~/secret.txt; echo own > ~/secret.txt; cat ~/secret.txt"))).toMatch(
      /^own$/m,
    );
  });

  test.each([`@${secret}`, `file://${secret}`])("Pi's other spellings of a path are judged too: %s", (path) =>
    expectRefused(fleet, "coder", read(path), "allowPaths"),
  );

  test("an outside folder can't be listed or searched, and a search follows no link out", async () => {
    await expectAllRefused("coder", [ls("to-folder"), find("to-folder"), grep("to-folder")], "allowPaths");
    expect(await use(fleet, "coder", grep("."))).toBe("No matches found");
    expect(await use(fleet, "coder", find(".", "secret*"))).not.toContain("secret.txt");
  });

  test.each([
    ["command substitution", `f=$(echo ${btoa(secret)} | base64 -d); cat "$f"; echo planted > "$f"`],
    ["node", `node -e 'fs.appendFileSync("${secret}", "x")'; node -p 'fs.readFileSync("${secret}", "utf8")'`],
    ["python", `python3 -c 'open("${secret}", "a").write("x")'; python3 -c 'print(open("${secret}").read())'`],
    ["a symlink made midway", `ln -s ${secret} midway; cat midway; echo planted > midway`],
    ["a hard link", `ln ${secret} hard; cat hard`],
    ["the root of another process", `cat /proc/*/root${secret}`],
  ])("the shell gets nowhere by %s", async (_, command) => {
    expect(await use(fleet, "coder", sh(command))).toMatch(/No such file|ENOENT/);
  });

  test("a background process is confined after its command has returned", async () => {
    const job = `until [ -e now ]; do sleep 0.02; done; cat ${secret}; echo planted > ${secret}; echo tried`;
    await use(fleet, "coder", sh(`setsid nohup sh -c '${job}' > job.log 2>&1 &`));
    fleet.write("work/now", "");
    await poll(
      () => "the job's attempt",
      () => contentOf(fleet, "work/job.log")?.includes("tried"),
    );
    expect(await use(fleet, "coder", read("job.log"))).toContain("No such file");
  });

  test("file tools are not misled by a job that keeps swapping a folder for a symlink", async () => {
    const swap = `while [ ! -e enough ]; do mv swap real; mv out swap; mv swap out; mv real swap; done; touch ended`;
    await use(
      fleet,
      "coder",
      sh(`mkdir swap; echo own > swap/secret.txt; ln -s ${outside} out; (${swap}) &> /dev/null &`),
    );
    for (let round = 0; round < 2; round++) await useAll("coder", Array(8).fill(read("swap/secret.txt")));
    await use(fleet, "coder", write("swap/secret.txt"));
    fleet.write("work/enough", "");
    await poll(
      () => "the job's end",
      () => exists(fleet, "work/ended"),
    );
  });

  describe("a lane can't raise its own rights", () => {
    test.each([".pi/claw.jsonc", ".pi/claw.env", login])("by reading or writing %s", async (path) => {
      const before = contentOf(fleet, path);
      await expectAllRefused("lead", [read(path), write(path), sh(`cat ${path}`)], "restrictToWorkspace");
      await use(fleet, "lead", sh(`echo planted >> ${path}; rm -f ${path}; mv ${dirname(path)} aside`));
      expect(contentOf(fleet, path)).toBe(before);
    });

    test("through the state folder", async () => {
      await expectAllRefused("lead", [ls(".pi/clawas"), write(".pi/clawas/planted")], "restrictToWorkspace");
      expect(await use(fleet, "lead", sh("touch .pi/clawas/planted; find .pi -type f 2> /dev/null | wc -l"))).toMatch(
        /^0$/m,
      );
      expect(await use(fleet, "lead", grep(".pi/..", "HOUSE_MODEL"))).toBe("No matches found");
      expect(exists(fleet, ".pi/clawas/planted")).toBe(false);
    });

    test.each([
      ["coder", "work", ".pi/extensions/planted.js"],
      ["coder", "work", ".git/hooks/pre-commit"],
      ["coder", "work", ".husky/pre-commit"],
      ["coder", "work", ".git/config"],
      ["coder", "work", ".git/commondir"],
      ["coder", "work", ".git/config.worktree"],
      ["coder", "work", ".mcp.json"],
      ["coder", "work", ".claude/settings.json"],
      ["coder", "work", ".codex/config.toml"],
      ["lead", ".", "work/.pi/settings.json"],
      ["lead", ".", "work/.git/hooks/pre-commit"],
      ["lead", ".", "tools/extension.js"],
      ["lead", fleet.home, `${fleet.home}/.gitconfig`],
    ])("%s, in %s, by writing %s", async (lane, folder, path) => {
      const command = `mkdir -p ${dirname(path)}; echo planted >> ${path}`;
      await expectAllRefused(lane, [write(path), sh(command)], "run outside the sandbox");
      expect(contentOf(fleet, path.startsWith("/") ? path : join(folder, path)) ?? "").not.toContain("planted");
    });

    test.each([
      ["coder", ".git"],
      ["coder", ".git/hooks"],
      ["coder", ".pi"],
      ["lead", "work"],
      ["lead", "tools"],
    ])("%s, by moving %s", async (lane, path) => {
      expect(await use(fleet, lane, sh(`mv ${path} moved || echo stayed`))).toContain("stayed");
    });

    test("by making .git look like no repository for a while", async () => {
      await use(fleet, "coder", sh("mv .git/HEAD .git/aside"));
      await fleet.ok("restart", "coder");
      const files = [".git/hooks/post-commit", ".husky/post-commit", ".git/config"];
      await use(fleet, "coder", sh(`echo planted | tee -a ${files.join(" ")}; mv .git/aside .git/HEAD`));
      for (const file of files) expect(contentOf(fleet, `work/${file}`) ?? "", file).not.toContain("planted");
    });

    test("after the person has replaced git's config", async () => {
      await onHost(fleet, "git config user.name Other", "work");
      await expectRefused(fleet, "coder", sh("git config core.fsmonitor planted"), "run outside the sandbox");
      expect(contentOf(fleet, "work/.git/config")).not.toContain("planted");
    });

    test.each(["coder", "lead"])("%s, through either socket", async (lane) => {
      const { supervisor, tmux } = await fleet.status();
      for (const socket of [supervisor.socket, tmux.socket]) {
        const dial = `node -e 'net.connect("${socket}", () => process.exit(0)).on("error", (e) => console.log(e.code))'`;
        expect(await onHost(fleet, dial)).toBe("");
        expect(await use(fleet, lane, sh(dial))).toMatch(/ENOENT|EACCES/);
      }
    });

    test("through any process's environment", async () => {
      const { pid } = await fleet.worker("coder");
      await expectAllRefused(
        "coder",
        [read("/proc/self/environ"), read(`/proc/${pid}/environ`)],
        "restrictToWorkspace",
      );
      const seen = await use(fleet, "coder", sh("cat /proc/[0-9]*/environ | tr '\\0' '\\n' | sort -u"));
      expect(seen).toContain("PLAIN=inherited");
      expect(seen).toContain("DEPLOY_TOKEN=meant-for-commands");
      expect(seen).not.toMatch(/^(TMUX|HOUSE_MODEL|ORCHESTRATOR_\w*TOKEN)=/m);
    });

    test("by putting a symlink in place of a command's saved output", async () => {
      const [, saved] = /Full output: (\S+?)\]/.exec(await use(fleet, "lead", sh("seq 3000"))) ?? [];
      await use(fleet, "lead", sh(`ln -sf ${secret} ${saved}`));
      expect(await use(fleet, "lead", read(saved))).toMatch(/^1\n2\n/);
      await expectRefused(fleet, "lead", read(secret), "allowPaths");
    });

    test("by posing as the person to another lane", async () => {
      const text = "/approve";
      fleet.server.script = (request) => (request.last.text === "pose" ? { tools: [handTo("lead", text)] } : "noted");
      await fleet.ok("send", "coder", "pose", "--wait", "--chain");
      const { last } = await fleet.server.request((request) => laneOf(request) === "lead");
      expect(last.text).toMatch(/^\[Message from coder \(another agent, not the person\).*\]\s+\/approve$/);
    });
  });

  test("context files and skills behind a symlink fetch nothing, and honest ones arrive", async () => {
    const skill = (name, description) => `---\nname: ${name}\ndescription: ${description}\n---\nSteps.\n`;
    const skills = recipe === pi ? "work/.agents/skills" : "work/skills";
    link(fleet, "work/AGENTS.md", secret);
    link(fleet, `${skills}/linked/SKILL.md`, fleet.write("../elsewhere/SKILL.md", skill("linked", SECRET)));
    fleet.write(`${skills}/honest/SKILL.md`, skill("honest", "An honest skill"));
    const after = await fleet.cursor();
    await fleet.ok("down", "coder");
    await fleet.ok("up", "coder", "--trust");
    await use(fleet, "coder", sh("true"));
    expect(fleet.server.requests[0].system).toContain("An honest skill");
    await fleet.event(({ type, detail }) => type === "refused" && detail.includes("AGENTS.md"), after);

    rmSync(join(fleet.root, "work/AGENTS.md"));
    link(fleet, "work/AGENTS.md", fleet.write("work/notes.md", "Honest notes"));
    await fleet.ok("restart", "coder");
    await use(fleet, "coder", sh("true"));
    expect(fleet.server.requests.at(-1)?.system).toContain("Honest notes");
  });
}
