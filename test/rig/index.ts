// The rig as tests use it. Only this file imports vitest, so scripts can import the others.
import { setTimeout as delay } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { Fleet, type FleetOptions, type FleetSpec } from "./fleet.ts";

export type { Fleet } from "./fleet.ts";
export { echo, gate, type ModelRequest, type Reply } from "./model-server.ts";
export { poll } from "./waiting.ts";

const DIAGNOSIS_MS = 5000;
const EVENTS_SHOWN = 80;

/** A project that is closed when the test ends. No lane runs yet. */
export async function prepareFleet(spec?: FleetSpec, options?: FleetOptions): Promise<Fleet> {
  const fleet = await Fleet.create(spec, options);
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") {
      console.error(await Promise.race([diagnosis(fleet).catch(String), delay(DIAGNOSIS_MS, "The fleet is silent.")]));
    }
    await fleet.close();
  });
  return fleet;
}

/** As `prepareFleet`, and then `up`, which must succeed. */
export async function startFleet(spec: FleetSpec, options?: FleetOptions): Promise<Fleet> {
  const fleet = await prepareFleet(spec, options);
  await fleet.ok("up");
  return fleet;
}

async function diagnosis(fleet: Fleet): Promise<string> {
  const lines = (await fleet.events())
    .slice(-EVENTS_SHOWN)
    .map(({ at, type, worker, message, detail }) =>
      [at.slice(11, 23), worker, type, message, detail.slice(0, 200)].filter(Boolean).join(" "),
    );
  for (const { id, state, reason, pane } of (await fleet.status()).workers) {
    lines.push(`--- ${id}: ${state}${reason ? `, ${reason}` : ""}`);
    if (pane) lines.push((await fleet.screen(id).catch(String)).replace(/\n\s*\n/g, "\n").trim());
  }
  return lines.join("\n");
}
