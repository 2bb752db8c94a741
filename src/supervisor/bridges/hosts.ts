// The fleet as the bridges see it.
import type { ChainedMessage, DiscordHost, FiledReport, NotifyHost, Troubles } from "../../bridges/host.ts";
import { makeScratch, removeStaleScratch } from "../../sandbox/scratch.ts";
import { Topic } from "../../store/changes.ts";
import type { KeyValues } from "../../store/key-values.ts";
import { type MessageRow, publicMessage } from "../../store/messages.ts";
import type { Outbox } from "../../store/outbox.ts";
import type { ReportRow } from "../../store/reports.ts";
import type { Store } from "../../store/store.ts";
import { isRunning } from "../../system/processes.ts";
import { writing } from "../../system/write-failure.ts";
import { personMethods } from "../api/person.ts";
import { workerStatus } from "../api/status.ts";
import type { Fleet } from "../fleet.ts";
import { deliveryId, messageIdIn } from "../mail/mail.ts";
import { promptIn, SCHEDULE_SENDER, scheduleOfRun } from "../schedules/wording.ts";
import type { Supervisor } from "../supervisor.ts";
import { PERSON } from "../wording.ts";

const rootOf = (fleet: Fleet, lane: string): string => fleet.worker(lane)?.lineage?.root ?? lane;

export function filedReport({ messages }: Store, { seq, id, worker, key, chain, text }: ReportRow): FiledReport {
  const message = messages.get(messageIdIn(key));
  const replyOf = message && deliveryId(message) === key ? message.id : undefined;
  const reminder = worker === SCHEDULE_SENDER ? { schedule: scheduleOfRun(key), prompt: promptIn(text) } : undefined;
  return { seq, id, worker, chain, text, replyOf, reminder };
}

function commonHost({ fleet, store }: Supervisor, bookmarks: KeyValues, outbox: Outbox) {
  const { db, changes, events, reports } = store;
  return {
    bookmarks,
    outbox,
    began: { event: events.page({ last: 1 }).cursor, report: reports.page({ last: 1 }).cursor },
    async events(after: number, stop: AbortSignal) {
      const look = () => {
        const { items } = events.page({ after });
        return items.length > 0 ? items : undefined;
      };
      // Looking commits the open batch, so others first get their turn to add to it.
      await new Promise(setImmediate);
      return changes.until([Topic.events], look, stop);
    },
    reports: (after: number, until: string) =>
      reports.between(after, Date.parse(until)).map((row) => filedReport(store, row)),
    workerOf: (lane: string) => fleet.worker(rootOf(fleet, lane))?.pool ?? rootOf(fleet, lane),
    commit: (change: () => void) => db.commit(change),
  };
}

export function discordHost(supervisor: Supervisor, bookmarks: KeyValues, outbox: Outbox): DiscordHost {
  const { fleet, place, store } = supervisor;
  const { messages, reports, events } = store;
  const person = personMethods(supervisor, new AbortController().signal);
  function chained(row: MessageRow | undefined): ChainedMessage | undefined {
    if (!row) return undefined;
    const first = row.chain === row.id ? row : messages.get(row.chain);
    const origin = first?.sender === PERSON && first.key ? { key: first.key, to: first.recipient } : undefined;
    return { ...publicMessage(row), isOutcome: row.kind === "outcome", origin };
  }
  return {
    ...commonHost(supervisor, bookmarks, outbox),
    send: async ({ to, ...message }) => (await person.send({ to: [to], ...message })).notices,
    wasSent: (to, key) => messages.withKey(PERSON, to, key) !== undefined,
    maxMediaSize: (name) => fleet.addressee(name)?.maxMediaSize ?? 0,
    async makeDownloadFolder(worker) {
      const folder = place.laneFolder(worker);
      await removeStaleScratch(folder);
      return writing(folder, () => makeScratch(folder));
    },
    message: (id) => chained(messages.get(id)),
    current: (lane) => chained(messages.running(rootOf(fleet, lane))[0] ?? messages.next(lane)),
    reportedDuring: ({ id, to, chain, at }, text) =>
      reports.keysOf({ worker: to, chain, text }, Date.parse(at)).some((key) => !new RegExp(`^${id}#\\d+$`).test(key)),
    lanes: () => fleet.manifest.workers.map(({ id }) => workerStatus(fleet, id)),
    stateOf: (lane) => fleet.standing(lane).state,
    approvalsOf: (worker) => (fleet.links.get(worker)?.activity?.approvals ?? []).map((one) => ({ ...one, worker })),
    approvals: async () => person.approvals({}),
    decide: async (id, approved) => person.decide({ id, approved }),
    note: (detail, worker) => events.add({ type: "discord", worker, detail }),
  };
}

function troublesOf(fleet: Fleet, lane: string): Troubles | undefined {
  const { state, reason } = fleet.standing(lane);
  if (state === "starting") return undefined;
  const overBudget = fleet.links.get(lane)?.activity?.overBudget;
  const on = state === "blocked" && overBudget && reason?.startsWith(overBudget) ? "budget" : state;
  // Without the count of held mail, which is told by itself and would make each new message news.
  const text = (reason ?? state).replace(/; \d+ messages? held: .*$/, "");
  return {
    ...((on === "blocked" || on === "failed" || on === "budget") && { [on]: text }),
    ...(fleet.standings.heldMail(lane) > 0 && { held: fleet.standings.heldReason(lane) }),
  };
}

export function notifyHost(supervisor: Supervisor, bookmarks: KeyValues, outbox: Outbox): NotifyHost {
  const { fleet, configuration, place, store, tmux } = supervisor;
  const common = commonHost(supervisor, bookmarks, outbox);
  return {
    ...common,
    fleetName: () => fleet.manifest.names.fleet,
    laneIds: () => fleet.ids(),
    isFar: (worker) => Boolean(fleet.addressee(worker)?.host),
    troublesOf: (lane) => troublesOf(fleet, lane),
    reportsTo: (lane, channel) =>
      fleet.manifest.bridges?.discord?.channels.some(
        ({ id, worker }) => id === channel && worker === common.workerOf(lane),
      ) ?? false,
    isUnattended(report) {
      const reader = store.facts.get("mailboxHolder");
      return report > (store.facts.get("mailRead") ?? 0) && !(reader && isRunning(reader));
    },
    terminals: () => tmux.terminals(),
    surroundings: () => ({ cwd: place.root, env: { ...configuration.env, PATH: configuration.trustedPath() } }),
  };
}
