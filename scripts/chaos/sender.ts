import { setTimeout as pause } from "node:timers/promises";
import { Client } from "../../src/protocol/client.ts";
import { Disconnected } from "../../src/protocol/peer.ts";
import { poll } from "../../test/rig/waiting.ts";
import { taskText } from "./model.ts";
import { Random } from "./random.ts";
import type { Acknowledged } from "./records.ts";
import type { Run } from "./run.ts";
import type { Machine } from "./site.ts";

const LONGEST_PAUSE_MS = 1500;
const JOBS = { reply: 10, stream: 4, bash: 3, delegate: 3 };
const ONE_STEER_IN = 8;
/** Each lane in turn gets no mail for this long, and so has time to fall asleep. */
const REST_MS = 3000;

export const isFullDisk = (cause: unknown): boolean => /disk is full/.test(String(cause));

export function ignoreFullDisk(error: unknown): undefined {
  if (!isFullDisk(error)) throw error;
}

/** For a call that finds the disk full, or the whole fleet dead, as it is until the killer has run `up`. */
export function ignoreOutage(error: unknown): undefined {
  if (!(error instanceof Disconnected)) ignoreFullDisk(error);
}

/** Sends until the run ends, one message at a time, and notes each acknowledgement. */
export async function keepSending({ lanes, seed, over }: Run, { fleet }: Machine, sender: string, log: Acknowledged[]) {
  const random = new Random(seed, sender);
  const client = new Client(fleet.root);
  try {
    for (let count = 1; !over(); count++) {
      const wanted = lanes.toSpliced(Math.floor(Date.now() / REST_MS) % lanes.length, 1);
      const [key, to, job] = [`${sender}-${count}`, random.pick(wanted), random.weighted(JOBS)];
      const helper = random.pick(wanted.filter((lane) => lane !== to));
      const text = taskText(key, job === "delegate" ? `delegate ${helper}` : job);
      const steer = random.below(ONE_STEER_IN) === 0;
      const { messages } = await poll(
        () => `the acknowledgement of ${key}`,
        () => client.call("send", { to: [to], text, key, steer }).catch(ignoreOutage),
      );
      log.push({ id: messages[0].id, sender, to, text, steer });
      await pause(random.below(LONGEST_PAUSE_MS));
    }
  } finally {
    client.close();
  }
}
