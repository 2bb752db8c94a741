// The lanes of other machines, as this one shows them.
import { statSync } from "node:fs";
import { join } from "node:path";
import { CLUSTER_VERSION, sizeOf } from "../../bridges/nats/envelopes.ts";
import type { Membership } from "../../bridges/nats/membership.ts";
import { whyUnconfined } from "../../engines/index.ts";
import { HOST_VARIABLE } from "../../manifest/cluster.ts";
import type { Worker } from "../../manifest/types.ts";
import type { Status, WaitingApproval, WorkerStatus } from "../../protocol/methods.ts";
import type { NewMessage } from "../../store/messages.ts";
import { badInput } from "../../system/failure.ts";
import { workerStatus } from "../api/status.ts";
import type { Far } from "../fleet.ts";
import { obstacleOf } from "../lanes/status.ts";
import type { Supervisor } from "../supervisor.ts";
import { tooLarge } from "./outgoing.ts";

/** Of an envelope, besides its text and files. */
const OVERHEAD_BYTES = 1000;

const neverJoined = (host: string, { records, settings }: Membership): string =>
  `the host "${host}" is unknown: only ${[settings.host, ...records.keys()].join(", ")} ever joined. ` +
  `Mend the worker's host, or run \`${HOST_VARIABLE}=${host} orchestrator up\` there`;

/** Why nothing is known of a host just now. */
export function whyUnreachable(host: string, membership: Membership): string | undefined {
  const record = membership.records.get(host);
  if (membership.trouble) return `this machine is not in the cluster, and so can't reach ${host}`;
  if (!record) return neverJoined(host, membership);
  if (record.version !== CLUSTER_VERSION) return `${host} runs a version that this one can't work with; upgrade both`;
  if (record.down) return `the fleet on ${host} is down; mail waits for \`orchestrator up\` there`;
  return membership.reaches(host) ? undefined : `${host} does not answer; mail waits until it is back`;
}

export class FarLanes implements Far {
  readonly #supervisor: Supervisor;
  readonly #membership: Membership;
  readonly #lostAt = new Map<string, string>();

  constructor(supervisor: Supervisor, membership: Membership) {
    this.#supervisor = supervisor;
    this.#membership = membership;
  }

  /** The manifest's, and then the subagents and others that only their machines know of. */
  lanes(): WorkerStatus[] {
    const { fleet } = this.#supervisor;
    const pools = new Set(fleet.manifest.far.map(({ pool }) => pool));
    const listed = fleet.manifest.far.filter(({ id }) => !pools.has(id)).map((worker) => this.#statusOf(worker));
    const others = this.#reached().flatMap(({ workers }) => workers.filter(({ id }) => !fleet.addressee(id)));
    return [...listed, ...others.map((lane) => ({ ...lane, pane: null }))];
  }

  pools(): Status["pools"] {
    return this.#reached().flatMap(({ pools }) => pools);
  }

  approvals(): WaitingApproval[] {
    return this.#reached().flatMap(({ approvals }) => approvals);
  }

  obstacle({ id }: Worker): string | null {
    const { far } = this.#supervisor.fleet.manifest;
    const replicas = far.filter(({ pool }) => pool === id);
    const lanes = replicas.length > 0 ? replicas : far.filter((worker) => worker.id === id);
    const obstacles = lanes.map((lane) => obstacleOf(lane.id, this.#statusOf(lane)));
    return obstacles.every(Boolean) ? (obstacles[0] ?? null) : null;
  }

  check({ recipient, text, files = [] }: NewMessage, host: string): void {
    const { trouble, records, limit } = this.#membership;
    if (!trouble && !records.has(host))
      throw badInput(`Not sent to ${recipient}: ${neverJoined(host, this.#membership)}.`);
    const folder = this.#supervisor.place.laneFolder(recipient);
    const attached = files.reduce((sum, file) => sum + Math.ceil(statSync(join(folder, file)).size / 3) * 4, 0);
    const bytes = OVERHEAD_BYTES + sizeOf(text) + attached;
    if (!trouble && bytes > limit.bytes) throw badInput(`Not sent to ${recipient}. ${tooLarge(bytes, limit)}`);
  }

  #reached() {
    const membership = this.#membership;
    return [...membership.records].flatMap(([host, record]) => (whyUnreachable(host, membership) ? [] : record));
  }

  #statusOf(worker: Worker): WorkerStatus {
    const { id, host = "", title, emoji, pool } = worker;
    const record = this.#membership.records.get(host);
    const last = record?.workers.find((lane) => lane.id === id);
    const unlisted = record?.partial
      ? `mail goes through, but ${host} has more lanes than the NATS server's max_payload lets it show; raise that`
      : `the manifest on ${host} does not run it there`;
    const why = whyUnreachable(host, this.#membership) ?? (last ? undefined : unlisted);
    if (last && !why) {
      this.#lostAt.delete(id);
      return { ...last, pane: null };
    }
    const since = this.#lostAt.get(id) ?? new Date().toISOString();
    this.#lostAt.set(id, since);
    const own = workerStatus(this.#supervisor.fleet, id);
    return {
      ...{
        ...own,
        title,
        emoji: emoji ?? null,
        pool: pool ?? null,
        ...last,
        host,
        since,
        pid: null,
        pane: null,
        queued: own.queued,
      },
      state: "unreachable",
      // Where its machine has never said, this one's manifest is the best that is known.
      unconfined: last ? last.unconfined : (whyUnconfined(worker) ?? null),
      reason: why ?? null,
      needsPerson: !record?.down || own.queued > 0,
    };
  }
}
