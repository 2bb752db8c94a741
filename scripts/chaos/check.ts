// Holds the records of a run against the promises. Each function gives one line for each violation.
import { replyTo, returnedRequest, tasksIn } from "./model.ts";
import type { Records } from "./records.ts";

type Stored = Records["messages"][number];

const KILLS_TO_FAIL = 3;
/** A message can be handed to a lane that is dying, until the supervisor has noticed. */
const NOTICE_MS = 1000;

export const violationsIn = (records: Records): string[] =>
  [
    checkAcknowledged,
    checkEntries,
    checkRemembered,
    checkOrder,
    checkEndings,
    checkDelegations,
    checkCopies,
    checkLeftovers,
  ].flatMap((check) => [...check(records)]);

const sentBy = ({ messages }: Records, lane: string): Stored[] =>
  messages.filter(({ from, text }) => from === lane && !returnedRequest(text));

function* checkAcknowledged({ acknowledged, messages, conversations }: Records) {
  const stored = new Map(messages.map((message) => [message.id, message]));
  for (const { id, to, text } of acknowledged) {
    if (stored.get(id)?.text !== text || stored.get(id)?.to !== to) yield `${id} was acknowledged, and is lost`;
    stored.delete(id);
  }
  // A sender repeats a message until it is acknowledged, so any other is a double.
  for (const { id, from } of stored.values()) if (!(from in conversations)) yield `${id} was never acknowledged`;
}

function* checkEntries({ messages, conversations }: Records) {
  const entries = Object.entries(conversations).flatMap(([lane, { entered }]) =>
    entered.map((entry) => ({ ...entry, lane })),
  );
  const byId = Map.groupBy(entries, ({ id }) => id);
  for (const { id, to, text, state } of messages) {
    const found = byId.get(id) ?? [];
    byId.delete(id);
    if (found.length > 1 || (found.length === 0 && state !== "failed")) yield `${id} entered ${found.length} times`;
    if (found.some((entry) => entry.lane !== to || !entry.text.endsWith(text))) yield `${id} was altered or misrouted`;
  }
  for (const id of byId.keys()) yield `${id} entered a conversation, but is not a message`;
}

/** A transcript can hold what its agent no longer finds, so what the model was last sent is checked too. */
function* checkRemembered({ messages, conversations }: Records) {
  for (const { id, to, text, state } of messages) {
    const [{ name }] = tasksIn(text);
    const { length } = conversations[to].remembered.filter((told) => told === name);
    if (length > 1 || (length === 0 && state === "done")) yield `${to}'s model was last sent ${id} ${length} times`;
  }
}

/** A steer overtakes waiting messages by design, so a sender's steers have an order of their own. */
function* checkOrder(records: Records) {
  const { acknowledged, conversations } = records;
  const delegated = Object.entries(conversations).flatMap(([sender, { delegations }]) => {
    const sent = sentBy(records, sender);
    return delegations.flatMap(({ text }) =>
      sent.filter((message) => message.text === text).map(({ id, to }) => ({ id, sender, to, steer: false })),
    );
  });
  const latest = new Map<string, { id: string; position: number }>();
  for (const { id, sender, to, steer } of [...acknowledged, ...delegated]) {
    const position = conversations[to].entered.findIndex((entry) => entry.id === id);
    if (position < 0) continue;
    const stream = [sender, to, steer].join();
    const before = latest.get(stream);
    if (before && before.position > position) yield `${id} overtook ${before.id}, which ${sender} sent first`;
    latest.set(stream, { id, position });
  }
}

function* checkEndings(records: Records) {
  for (const message of records.messages) {
    const { id, state, reply, error } = message;
    if (state === "done") {
      if (reply !== replyTo(lastOfTurn(records, message))) yield `${id} got another's reply: ${reply}`;
    } else if (state === "failed") {
      const kills = killsWithoutProgress(records, message);
      if (kills < KILLS_TO_FAIL) yield `${id} failed after ${kills} kills with no progress: ${error}`;
    } else {
      yield `${id} is ${state}`;
    }
  }
}

/** A turn has one reply, which answers the last steer that joined it. */
function lastOfTurn({ conversations }: Records, { id, to, text }: Stored): string {
  const { entered } = conversations[to];
  let position = entered.findIndex((entry) => entry.id === id);
  if (position < 0) return text;
  while (entered[position + 1]?.joins) position++;
  return entered[position].text;
}

/** The longest row of kills of its lane, while the message ran, with no finished tool call between them. */
function killsWithoutProgress({ kills, conversations }: Records, { to, startedAt = 0, endedAt = 0 }: Stored): number {
  const during = kills.filter(({ at, lanes }) => lanes.includes(to) && at >= startedAt - NOTICE_MS && at <= endedAt);
  const rows = Map.groupBy(during, ({ at }) => conversations[to].progress.findLast((time) => time < at));
  return Math.max(0, ...[...rows.values()].map(({ length }) => length));
}

function* checkDelegations(records: Records) {
  const { messages, conversations } = records;
  const failed = new Set(messages.filter(({ state }) => state === "failed").map(({ id }) => id));
  const outcomes = Map.groupBy(messages, ({ text }) => returnedRequest(text));
  for (const [lane, { delegations }] of Object.entries(conversations)) {
    const sent = sentBy(records, lane);
    for (const { during, to, text } of delegations) {
      const { length } = sent.filter((message) => message.text === text && message.to === to);
      if (length > 1 || (length === 0 && !failed.has(during))) yield `"${text}" was delegated ${length} times`;
    }
    for (const { id, text, reply, error } of sent) {
      if (!delegations.some((call) => call.text === text)) yield `${id} was delegated with no tool call on record`;
      const returned = outcomes.get(id) ?? [];
      if (returned.length !== 1) yield `the outcome of ${id} came back ${returned.length} times`;
      if (returned.some((outcome) => outcome.to !== lane || !outcome.text.endsWith(`${reply ?? error}`))) {
        yield `the outcome of ${id} was altered or misrouted`;
      }
    }
  }
}

function* checkCopies({ messages, reports: [first = [], ...others] }: Records) {
  for (const { id, state, reply, copy } of messages) {
    if (copy && (copy.state !== state || copy.reply !== reply))
      yield `${id} is ${state}, but its sender has it otherwise`;
  }
  for (const reports of others) {
    if (reports.toSorted().join() !== first.toSorted().join()) yield "two machines have different reports";
  }
}

const checkLeftovers = ({ leftovers }: Records) => leftovers.map((process) => `left running: ${process}`);
