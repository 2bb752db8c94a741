// What machines say to each other. Each envelope states where something stands, so hearing it twice is harmless.
import * as z from "zod";
import { clusterName } from "../../manifest/cluster.ts";
import type { Status, WaitingApproval, WorkerStatus } from "../../protocol/methods.ts";

/** Raised when a change would make another version misread these. */
export const CLUSTER_VERSION = 1;

const name = z.string().regex(/^[\w:@-][\w.:@-]{0,127}$/);
const count = z.tuple([z.int(), z.int()]);
const from = clusterName.schema;
const aboutMessage = { from, id: name, attempt: z.int() };
const fileName = z.string().refine((file) => /^[^/\0]+$/.test(file) && file !== "." && file !== "..");

export const envelope = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("message"),
    ...aboutMessage,
    kind: z.enum(["request", "outcome", "startup", "scheduled"]),
    sender: z.string(),
    recipient: name,
    chain: z.string(),
    count,
    steer: z.boolean(),
    fresh: z.boolean(),
    /** Its sender has heard that a lane took it. */
    begun: z.boolean(),
    text: z.string(),
    files: z.array(z.object({ name: fileName, base64: z.string() })),
  }),
  z.object({
    type: z.literal("progress"),
    ...aboutMessage,
    state: z.enum(["queued", "running", "done", "failed", "cancelled"]),
    /** The one that has taken it, which for a pool is news. */
    lane: name,
    count,
    reply: z.string().nullable(),
    error: z.string().nullable(),
    cutOffBy: z.string().nullable(),
    cached: z.boolean(),
  }),
  z.object({ type: z.literal("cancel"), ...aboutMessage, why: z.string() }),
  z.object({
    type: z.literal("report"),
    from,
    worker: name,
    key: z.string(),
    chain: z.string(),
    text: z.string(),
  }),
]);

export type Envelope<Type = string> = Extract<z.infer<typeof envelope>, { type: Type }>;

/** What a machine shows of itself. */
export interface Snapshot {
  workers: WorkerStatus[];
  pools: Status["pools"];
  approvals: WaitingApproval[];
  /** Some of these were left out, to keep under the server's limit. */
  partial?: boolean;
}

/** Kept under each host's name. Writing it is what claims the name. */
export interface HostRecord extends Snapshot {
  version: number;
  machine: string;
  /** For people: the machine's own name, and the project's folder there. */
  hostname: string;
  root: string;
  /** Its fleet was taken down, which frees the name. */
  down: boolean;
}

/** The most that the server takes at once, and the setting that says so. */
export interface Limit {
  bytes: number;
  name: string;
}

/** The client adds headers, and the server counts them. */
const HEADER_BYTES = 100;

export const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value)) + HEADER_BYTES;

/** A record that the server refused would keep its machine out of the cluster. Lanes that need a person come first. */
export function fittedRecord(record: HostRecord, bytes: number): HostRecord {
  if (sizeOf(record) <= bytes) return record;
  const bare = { ...record, workers: [], pools: [], approvals: [], partial: true };
  let room = bytes - sizeOf(bare);
  const fits = (item: object) => {
    const size = Buffer.byteLength(JSON.stringify(item)) + 1;
    if (size > room) return false;
    room -= size;
    return true;
  };
  const pools = record.pools.filter(fits);
  const workers = record.workers.toSorted((a, b) => Number(b.needsPerson) - Number(a.needsPerson)).filter(fits);
  return { ...bare, pools, workers, approvals: record.approvals.filter(fits) };
}
