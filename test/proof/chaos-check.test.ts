import { expect, test } from "vitest";
import { violationsIn } from "../../scripts/chaos/check.ts";
import { replyTo, tasksIn, taskText } from "../../scripts/chaos/model.ts";
import type { Records } from "../../scripts/chaos/records.ts";

const part = taskText("part", "stream");
const otherPart = taskText("other-part", "stream");
const outcome = (id: string, text: string) => `[Reply from east to your request ${id}.]\n\n${replyTo(text)}`;

/** North answers `first`, delegates during `second`, which `steer` joins, and gets both outcomes from east. */
function soundRecords(): Records {
  const messages = [
    ["first", "human", "north", taskText("first", "reply")],
    ["second", "human", "north", taskText("second", "delegate east")],
    ["steer", "human", "north", taskText("steer", "delegate east")],
    ["part", "north", "east", part],
    ["other", "north", "east", otherPart],
    ["back", "east", "north", outcome("part", part)],
    ["otherBack", "east", "north", outcome("other", otherPart)],
  ].map(([id, from, to, text]) => ({ id, from, to, text, state: "done" as const, reply: replyTo(text), error: null }));
  messages[1].reply = messages[2].reply;
  const enteredAt = (lane: string) =>
    messages.filter(({ to }) => to === lane).map(({ id, text }) => ({ id, text, joins: id === "steer" }));
  const rememberedAt = (lane: string) => enteredAt(lane).map(({ text }) => tasksIn(text)[0].name);
  const delegations = [
    { during: "second", to: "east", text: part },
    { during: "steer", to: "east", text: otherPart },
  ];
  return {
    acknowledged: messages
      .slice(0, 3)
      .map(({ id, to, text }) => ({ id, sender: "a", to, text, steer: id === "steer" })),
    messages,
    conversations: {
      north: { entered: enteredAt("north"), delegations, progress: [], remembered: rememberedAt("north") },
      east: { entered: enteredAt("east"), delegations: [], progress: [], remembered: rememberedAt("east") },
    },
    kills: [],
    reports: [["east: done"], ["east: done"]],
    sleeps: 0,
    leftovers: [],
  };
}

function failFirst(records: Records, killTimes: number[], lane = "north"): void {
  Object.assign(records.messages[0], { state: "failed", reply: null, error: "died", startedAt: 5000, endedAt: 9000 });
  records.kills = killTimes.map((at) => ({ at, target: "lane", lanes: [lane], pids: [] }));
}

test("sound records pass, and so does a failure after three kills with no progress", () => {
  const records = soundRecords();
  expect(violationsIn(records)).toEqual([]);
  failFirst(records, [6000, 7000, 8000]);
  expect(violationsIn(records)).toEqual([]);
});

const north = ({ conversations }: Records) => conversations.north;

test.each<[string, (records: Records) => unknown]>([
  ["first was acknowledged, and is lost", ({ messages }) => messages.shift()],
  ["twin was never acknowledged", ({ messages }) => messages.push({ ...messages[0], id: "twin" })],
  ["first entered 0 times", (records) => north(records).entered.shift()],
  ["first entered 2 times", (records) => north(records).entered.push(north(records).entered[0])],
  ["first was altered or misrouted", (records) => Object.assign(north(records).entered[0], { text: "Task" })],
  ["stray entered a conversation", (records) => north(records).entered.push({ id: "stray", text: "", joins: false })],
  ["north's model was last sent first 0 times", (records) => north(records).remembered.shift()],
  ["north's model was last sent first 2 times", (records) => north(records).remembered.push("first")],
  ["second overtook first", (records) => north(records).entered.reverse()],
  ["other overtook part", ({ conversations }) => conversations.east.entered.reverse()],
  ["first got another's reply", ({ messages }) => Object.assign(messages[0], { reply: messages[1].reply })],
  ["second got another's reply", ({ messages }) => Object.assign(messages[1], { reply: replyTo(messages[1].text) })],
  ["first is running", ({ messages }) => Object.assign(messages[0], { state: "running" })],
  ["first is cancelled", ({ messages }) => Object.assign(messages[0], { state: "cancelled" })],
  ["first failed after 2 kills", (records) => failFirst(records, [1000, 6000, 7000, 9500])],
  ["first failed after 0 kills", (records) => failFirst(records, [6000, 7000, 8000], "east")],
  [
    "first failed after 2 kills",
    (records) => [failFirst(records, [6000, 7000, 8000]), north(records).progress.push(6500)],
  ],
  ["was delegated 0 times", ({ messages }) => messages.splice(3, 1)],
  ["was delegated 2 times", ({ messages }) => messages.push({ ...messages[3], id: "twin" })],
  ["part was delegated with no tool call", (records) => north(records).delegations.shift()],
  ["the outcome of part came back 0 times", ({ messages }) => messages.splice(5, 1)],
  ["the outcome of part came back 2 times", ({ messages }) => messages.push({ ...messages[5], id: "twin" })],
  [
    "the outcome of part was altered",
    ({ messages }) => Object.assign(messages[5], { text: outcome("part", otherPart) }),
  ],
  ["first is done, but its sender", ({ messages }) => Object.assign(messages[0], { copy: { state: "running" } })],
  ["two machines have different reports", ({ reports }) => reports[1].push("east: done")],
  ["left running: 7 sleep", ({ leftovers }) => leftovers.push("7 sleep")],
])("doctored records give: %s", (violation, doctor) => {
  const records = soundRecords();
  doctor(records);
  expect(violationsIn(records)).toContainEqual(expect.stringContaining(violation));
});
