// One chaos run: sends and kills for a while, lets the fleet drain, and checks what it did.
import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { withDeadline } from "../../test/rig/waiting.ts";
import { violationsIn } from "./check.ts";
import { readHistory } from "./collect.ts";
import { keepDisconnecting, keepFilling, keepKilling } from "./killer.ts";
import { drain, keepResuming } from "./nurse.ts";
import type { Records } from "./records.ts";
import { keepSending } from "./sender.ts";
import { orchestrator, type Site } from "./site.ts";
import { readConversation } from "./transcripts.ts";

const SENDERS = ["a", "b", "c", "d"];

/** What the actors share. */
export interface Run extends Site {
  lanes: string[];
  seed: number;
  over(): boolean;
}

export interface Verdict {
  records: Records;
  /** Why each lane that had to be resumed had given up. */
  resumed: string[];
  violations: string[];
  /** After a violation: a folder with the records, the databases, the transcripts and the logs. */
  evidence?: string;
}

/** `interrupt` ends the sending and killing early. */
export async function runChaos(site: Site, seed: number, minutes: number, interrupt?: AbortSignal): Promise<Verdict> {
  const { machines, nats } = site;
  const records: Records = {
    ...{ acknowledged: [], messages: [], conversations: {}, kills: [], leftovers: [] },
    ...{ reports: [], sleeps: 0 },
  };
  const verdict: Verdict = { records, resumed: [], violations: [] };
  const { resumed, violations } = verdict;
  const note = (error: unknown) => void violations.push(String(error));

  await Promise.all(machines.map((machine) => orchestrator(machine, "up").catch(note)));
  const end = Date.now() + minutes * 60_000;
  const over = () => Date.now() > end || violations.length > 0 || interrupt?.aborted === true;
  const run = { ...site, lanes: machines.flatMap(({ lanes }) => lanes), seed, over };
  const actors = [
    ...SENDERS.map((sender, index) =>
      keepSending(run, machines[index % machines.length], sender, records.acknowledged),
    ),
    keepKilling(run, records.kills),
    keepFilling(run, records.kills),
    keepDisconnecting(run, records.kills),
    keepResuming(run, resumed),
  ];
  await Promise.all(actors.map((actor) => actor.catch(note)));
  await drain(run, resumed).catch(note);

  Object.assign(records, await readHistory(machines).catch(note));
  for (const machine of machines) {
    const { fleet, lanes, disk } = machine;
    await withDeadline(
      () => "`down`",
      () => orchestrator(machine, "down"),
    ).catch(note);
    records.leftovers.push(...fleet.processes().map(({ pid, command }) => `${pid} ${command}`));
    await fleet.killAll();
    disk?.copyOut();
    disk?.close();
    for (const lane of lanes) records.conversations[lane] = readConversation(machine, lane);
  }
  violations.push(...violationsIn(records));
  if (violations.length > 0) verdict.evidence = keepEvidence(site, verdict);
  for (const { fleet, cable } of machines) await Promise.all([fleet.close().catch(note), cable?.close()]);
  await nats?.close();
  return verdict;
}

function keepEvidence({ machines }: Site, verdict: Verdict): string {
  const folder = mkdtempSync(join(tmpdir(), "orchestrator-chaos-"));
  writeFileSync(join(folder, "verdict.json"), JSON.stringify(verdict, null, 2));
  for (const [index, { fleet }] of machines.entries()) {
    cpSync(join(fleet.root, ".pi"), join(folder, `state-${index + 1}`), { recursive: true });
  }
  return folder;
}
