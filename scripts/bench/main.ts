// `npm run bench [row...]`. To add a row, write it under rows/ and name it here.
import { homedir } from "node:os";
import { join } from "node:path";
import { Fleet } from "../../test/rig/fleet.ts";
import { describeFigure, describeMachine } from "./report.ts";
import type { Row } from "./row.ts";
import { asleep } from "./rows/asleep.ts";
import { cliSend } from "./rows/cli-send.ts";
import { cliStatus } from "./rows/cli-status.ts";
import { cluster } from "./rows/cluster.ts";
import { fallback } from "./rows/fallback.ts";
import { history } from "./rows/history.ts";
import { idle } from "./rows/idle.ts";
import { maintenance } from "./rows/maintenance.ts";
import { recall } from "./rows/recall.ts";
import { recovery } from "./rows/recovery.ts";
import { sandbox } from "./rows/sandbox.ts";
import { socketSend } from "./rows/socket-send.ts";
import { supervisorRecovery } from "./rows/supervisor-recovery.ts";
import { throughput } from "./rows/throughput.ts";
import { up } from "./rows/up.ts";
import { views } from "./rows/views.ts";
import { wake } from "./rows/wake.ts";

const rows: Record<string, Row> = {
  "socket-send": socketSend,
  "cli-send": cliSend,
  "cli-status": cliStatus,
  "up-1": up({ lanes: 1, rounds: 11, timesFloor: 1.5 }),
  "up-8": up({ lanes: 8, rounds: 5, timesFloor: 1.1 }),
  sandbox,
  recovery,
  wake,
  "supervisor-recovery": supervisorRecovery,
  fallback,
  recall,
  idle,
  asleep,
  throughput,
  history,
  maintenance: maintenance({ messages: 100, rounds: 7 }),
  "maintenance-large": maintenance({ messages: 100_000, rounds: 3 }),
  cluster,
  views: views({ lanes: 1, events: 0 }),
  "views-200": views({ lanes: 200, events: 100_000 }),
};

/** Commands find the lanes' Node as they do for the person. The rig would name it, and a named one is run to check it. */
const { ORCHESTRATOR_NODE, XDG_CACHE_HOME = join(homedir(), ".cache") } = process.env;

async function run({ manifest, measure }: Row): Promise<void> {
  // Each side runs in the rig's environment, which inherits only PATH: NODE_EXTRA_CA_CERTS would slow every start.
  const fleet = await Fleet.create(manifest, { env: { ORCHESTRATOR_NODE, XDG_CACHE_HOME } });
  const deferred: (() => unknown)[] = [];
  const fail = (error: unknown) => {
    console.error(error);
    process.exitCode = 1;
  };
  const interrupted = () => fleet.killAll().finally(() => process.exit(130));
  process.once("SIGINT", interrupted);
  try {
    for (const figure of await measure(fleet, (tidy) => deferred.push(tidy)))
      console.log(`\n${describeFigure(figure)}`);
  } catch (error) {
    fail(error);
  }
  for (const tidy of [...deferred.reverse(), () => fleet.close()]) await Promise.resolve().then(tidy).catch(fail);
  process.off("SIGINT", interrupted);
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(rows);
const unknown = names.find((name) => !Object.hasOwn(rows, name));
if (unknown !== undefined) {
  console.error(`There is no row "${unknown}". The rows are: ${Object.keys(rows).join(", ")}.`);
  process.exit(2);
}
console.log(describeMachine());
for (const name of names) await run(rows[name]);
