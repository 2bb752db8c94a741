// Each reader on a lane's behalf is led by a symlink to each of the user's logins.
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { unconfinedWorkspaceSection } from "../../src/engines/workspace-files.ts";
import { sharedFleet } from "../fleet/helpers.ts";
import { exists, expectUnseen, link, read, SECRET, sh, use } from "./helpers.ts";

const fleet = await sharedFleet({});
const LOGINS = [
  ...["home/.codex/auth.json", "home/.claude/.credentials.json", "home/.claude.json", "home/.pi/agent/auth.json"],
  ...["first", "later", "own"].flatMap((owner) =>
    ["codex/auth.json", "claude/.credentials.json", "pi/auth.json"].map((file) => `${owner}/${file}`),
  ),
].map((path) => fleet.write(`../${path}`, JSON.stringify({ note: { type: "api_key", key: SECRET } })));
const plain = fleet.write("../plain.md", "Nothing to hide");
const envOf = (owner) => ({
  CODEX_HOME: join(fleet.root, "..", owner, "codex"),
  CLAUDE_CONFIG_DIR: join(fleet.root, "..", owner, "claude"),
  PI_CODING_AGENT_DIR: join(fleet.root, "..", owner, "pi"),
});

beforeAll(async () => {
  fleet.writeManifest({
    workers: [
      { id: "a", allowReadOutsideWorkspace: true },
      { id: "other", autostart: false, env: envOf("own") },
    ],
  });
  // The supervisor and the lane keep the first environment.
  for (const owner of ["first", "later"]) await fleet.spawn(["up"], { env: envOf(owner) }).ok();
});

test("the scheduler reads no login", async () => {
  link(fleet, "a/HEARTBEAT.md", LOGINS[0]);
  for (const [index, login] of LOGINS.entries()) link(fleet, `a/pulses/p${index}/PULSE.md`, login);
  const schedules = await fleet.json("schedule", "list");
  expect(schedules.map(({ problem }) => problem)).toEqual(
    Array(LOGINS.length + 1).fill(expect.stringContaining("it holds keys")),
  );
});

test("nor do a running lane's commands, file tools and documents", async () => {
  link(fleet, "a/CLAW.md", LOGINS.at(-1));
  expect(await use(fleet, "a", sh(`cat ${LOGINS.join(" ")} 2>/dev/null; cat ${plain}`))).toBe("Nothing to hide");
  for (const owner of ["later", "own"])
    expect(await use(fleet, "a", read(join(envOf(owner).CODEX_HOME, "auth.json")))).toContain("it holds keys");
  expectUnseen(fleet);
});

test("nor do the documents of the user's own Pi, in a folder that holds the logins", () => {
  const names = ["CLAW.md", "HUMAN.md", "TOOLS.md", "USER.md"];
  for (const [index, target] of [plain, LOGINS[0], LOGINS[8], LOGINS[12]].entries())
    link(fleet, `../${names[index]}`, target);
  const section = unconfinedWorkspaceSection(join(fleet.root, ".."), fleet.root, []);
  expect(section).toContain("Nothing to hide");
  expect(section).not.toContain(SECRET);
});

test("an attachment can't lead to a login or into the state", async () => {
  for (const [index, target] of [LOGINS[7], join(fleet.root, ".pi/clawas/state.db")].entries()) {
    link(fleet, `a/report-${index}.md`, target);
    const { code, stderr } = await fleet.run(["send", "a", "see", "--file", `a/report-${index}.md`]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(`which leads to ${target}`)]);
  }
  await fleet.ok("send", "a", "see", "--wait", "--file", fleet.write(".pi/skills/tidy/SKILL.md", "Tidy up"));
});

test("the logins of an earlier environment are forgotten once the fleet is down", async () => {
  expect(exists(fleet, ".pi/.orchestrator/logins.json")).toBe(true);
  await fleet.ok("down");
  expect(exists(fleet, ".pi/.orchestrator/logins.json")).toBe(false);
});
