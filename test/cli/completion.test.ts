import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prepareFleet } from "../rig/index.ts";
import { openShell } from "./shells.ts";

const workers = ["coder", "reviewer", { id: "retired", enabled: false }];

/** What is typed, and the line after Tab. */
const CASES = {
  stat: "status",
  "--vers": "--version",
  "config ch": "config check",
  "service rem": "service remove",
  "completion z": "completion zsh",
  "send --ste": "send --steer",
  "logs --fol": "logs --follow",
  "status --ste": "status --ste",
  "peek re": "peek reviewer",
  "peek coder re": "peek coder re",
  "up coder re": "up coder reviewer",
  "send --timeout 5 co": "send --timeout 5 coder",
  "send --timeout=5 co": "send --timeout=5 coder",
  "send --timeout co": "send --timeout co",
  "send coder,re": "send coder,reviewer",
  "send @a": "send @all",
  "send coder co": "send coder co",
  "cancel co": "cancel co",
  "-C ~/other\\ one peek e": "-C ~/other\\ one peek elsewhere",
  "peek -C '../home/other one' e": "peek -C '../home/other one' elsewhere",
  "-C /nowhere peek co": "-C /nowhere peek co",
  "-C '$(touch ran)' peek co": "-C '$(touch ran)' peek co",
};

test.each(["bash", "zsh", "fish"] as const)("Tab in %s completes commands, options and workers", async (shell) => {
  const fleet = await prepareFleet({ workers });
  const other = { clawas: { workers: [{ id: "elsewhere", cwd: "." }] } };
  fleet.write(join(fleet.home, "other one/.pi/claw.jsonc"), JSON.stringify(other));
  const tab = await openShell(fleet, shell);

  const completed: Record<string, string> = {};
  for (const typed of Object.keys(CASES)) completed[typed] = await tab(typed);
  expect(completed).toEqual(CASES);
  expect(await tab("-C ~/oth")).toMatch(/^-C ~\/other\\ one\/?$/);
  expect(existsSync(join(fleet.root, "ran"))).toBe(false);
});

test("--workers lists the enabled workers, with the fleet down", async () => {
  const fleet = await prepareFleet({ workers });
  expect(await fleet.ok("completion", "bash", "--workers")).toBe("coder\nreviewer\n");
});

test("an unknown shell is bad usage", async () => {
  const fleet = await prepareFleet();
  const result = await fleet.run(["completion", "csh"]);
  expect(result).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining("bash, zsh, fish") });
});
