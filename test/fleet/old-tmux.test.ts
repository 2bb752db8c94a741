import { chmodSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "../../src/sandbox/programs.ts";
import { prepareFleet } from "../rig/index.ts";
import { ask } from "./helpers.ts";

test("no lane is started on a tmux that is too old", async () => {
  const fleet = await prepareFleet({ workers: ["coder"] });
  const script = `#!/bin/sh\n[ "$1" = -V ] && exec echo tmux 3.1c\nexec ${findProgram("tmux", process.env.PATH)} "$@"\n`;
  const wrapper = fleet.write(join(fleet.home, "bin/tmux"), script);
  chmodSync(wrapper, 0o755);
  const env = { PATH: dirname(wrapper) + delimiter + process.env.PATH };
  const tooOld = expect.stringMatching(/tmux 3\.1c is too old\. Install tmux 3\.2 or newer/);

  for (const command of [["up"], ["run", "x"]]) {
    expect(await fleet.run(command, { env })).toMatchObject({ code: 2, stderr: tooOld });
    expect(fleet.processes()).toEqual([]);
  }

  // This needs no tmux, and leaves a supervisor that a message can reach.
  await fleet.spawn(["chat", "-m", "x"], { env }).ok();
  expect(await fleet.run(["restart", "coder"], { env })).toMatchObject({ code: 2, stderr: tooOld });
  const reply = ask(fleet, "coder", "hello");
  expect((await fleet.until("coder", "failed")).reason).toEqual(tooOld);

  await fleet.ok("up");
  expect((await reply).state).toBe("done");
});
