import { expect, test } from "vitest";
import { machine, natsServer } from "../cluster/helpers.ts";
import { ask, inTerminal, post } from "../fleet/helpers.ts";
import { scriptReplies } from "../recovery/helpers.ts";
import { poll } from "../rig/index.ts";
import { contentOf, exists } from "../safety/helpers.ts";

test("another host's pool shows with its host, queue and spending, and only that host notifies of it", async () => {
  const server = await natsServer();
  const spec = {
    workers: [
      { id: "far", host: "big", replicas: 1 },
      { id: "broken", autostart: false, env: { KEY: "${NOT_SET}" } },
    ],
    notify: [{ on: ["failed"], to: 'command: echo "$NOTIFY_WORKER" >> told' }],
  };
  const [home, big] = await Promise.all(["home", "big"].map((host) => machine(server, host, spec)));
  // Only that host knows that its lanes are unconfined.
  const env = { ORCHESTRATOR_AGENTS_DEFAULTS_RESTRICT_TO_WORKSPACE: "false" };
  await Promise.all([home.ok("up"), big.spawn(["up"], { env }).ok()]);
  const terminal = await inTerminal(home, ["status", "--watch"], { columns: 150 });
  await terminal.until(/far-1 +big +idle +unconfined/);

  const usage = { input: 40_000, output: 0 };
  scriptReplies(big, { text: "done", usage }, { status: 400 }, { stall: "keep-alive" });
  for (const text of ["spends", "fails"]) await ask(home, "far", text);
  for (const text of ["lasts", "waits"]) await post(home, "far", text);
  await terminal.until(/1 queued for any far · today 40k tokens.*far-1 +big +working/s);
  await terminal.press("Home", "Enter");
  await terminal.until("far-1 runs on the host big");

  // This comes later, so the far lane's failure would have been told by then.
  await home.run(["up", "broken"]);
  const told = (fleet) =>
    poll(
      () => "a notification",
      () => exists(fleet, "told") && contentOf(fleet, "told"),
    );
  expect([await told(home), await told(big)]).toEqual(["broken\n", "far-1\n"]);
});
