// One chaos run: sends and kills for a while, lets the fleet drain, and checks what it did.
import { cpSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Fleet } from "../../test/rig/fleet.ts";
import { withDeadline } from "../../test/rig/waiting.ts";
import { violationsIn } from "./check.ts";
import { readConversation, readMessages } from "./collect.ts";
import { keepKilling } from "./killer.ts";
import { actOut } from "./model.ts";
import { drain, keepResuming } from "./nurse.ts";
import type { Records } from "./records.ts";
import { keepSending } from "./sender.ts";

const LANES = ["north", "east", "west"];
const SENDERS = ["a", "b", "c", "d"];

/** What the actors share. */
export interface Run {
  fleet: Fleet;
  lanes: string[];
  seed: number;
  over(): boolean;
}

export interface Verdict {
  records: Records;
  /** Why each lane that had to be resumed had given up. */
  resumed: string[];
  violations: string[];
  /** After a violation: a folder with the records, the database, the transcripts and the logs. */
  evidence?: string;
}

/** `interrupt` ends the sending and killing early. */
export async function runChaos(seed: number, minutes: number, interrupt?: AbortSignal): Promise<Verdict> {
  const fleet = await Fleet.create({ workers: LANES });
  fleet.server.script = (request) => {
    // Each request holds a whole conversation, and thousands of them would fill the memory.
    fleet.server.requests.length = 0;
    return actOut(request);
  };
  const records: Records = { acknowledged: [], messages: [], conversations: {}, kills: [], leftovers: [] };
  const verdict: Verdict = { records, resumed: [], violations: [] };
  const { resumed, violations } = verdict;
  const note = (error: unknown) => void violations.push(String(error));

  await fleet.ok("up").catch(note);
  const end = Date.now() + minutes * 60_000;
  const over = () => Date.now() > end || violations.length > 0 || interrupt?.aborted === true;
  const run = { fleet, lanes: LANES, seed, over };
  const senders = SENDERS.map((sender) => keepSending(run, sender, records.acknowledged));
  const actors = [...senders, keepKilling(run, records.kills), keepResuming(run, resumed)];
  await Promise.all(actors.map((actor) => actor.catch(note)));
  await drain(run, resumed).catch(note);

  records.messages = (await readMessages(fleet).catch(note)) ?? [];
  await withDeadline(
    () => "`down`",
    () => fleet.ok("down"),
  ).catch(note);
  records.leftovers = fleet.processes().map(({ pid, command }) => `${pid} ${command}`);
  await fleet.killAll();
  for (const lane of LANES) records.conversations[lane] = readConversation(fleet.transcripts(lane).flat());
  violations.push(...violationsIn(records));
  if (violations.length > 0) verdict.evidence = keepEvidence(fleet, verdict);
  await fleet.close().catch(note);
  return verdict;
}

function keepEvidence(fleet: Fleet, verdict: Verdict): string {
  const folder = mkdtempSync(join(tmpdir(), "orchestrator-chaos-"));
  writeFileSync(join(folder, "verdict.json"), JSON.stringify(verdict, null, 2));
  cpSync(join(fleet.root, ".pi"), join(folder, "state"), { recursive: true });
  return folder;
}
