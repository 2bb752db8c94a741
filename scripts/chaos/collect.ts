// Reads the records of a run from its supervisors.
import type { Message } from "../../src/protocol/methods.ts";
import type { Fleet } from "../../test/rig/fleet.ts";
import type { Records } from "./records.ts";
import type { Machine } from "./site.ts";

async function allMessages(fleet: Fleet, after = 0): Promise<Message[]> {
  const { items, cursor, more } = await fleet.client.call("queue", { all: true, after });
  return more ? [...items, ...(await allMessages(fleet, cursor))] : items;
}

export async function allReports(fleet: Fleet, after = 0): Promise<string[]> {
  const { items, cursor, more } = await fleet.client.call("reports", { after });
  return [...items.map(({ from, text }) => `${from}: ${text}`), ...(more ? await allReports(fleet, cursor) : [])];
}

export async function readHistory(machines: Machine[]): Promise<Pick<Records, "messages" | "reports" | "sleeps">> {
  const [own, copies] = [new Map<string, Records["messages"][number]>(), new Map<string, Message>()];
  let sleeps = 0;
  for (const { fleet, lanes } of machines) {
    const events = await fleet.events();
    const times = new Map(events.map(({ type, message, at }) => [`${message} ${type}`, Date.parse(at)]));
    sleeps += events.filter(({ detail }) => detail === "idle: falling asleep").length;
    for (const message of await allMessages(fleet)) {
      const { id, to, state } = message;
      if (!lanes.includes(to)) copies.set(id, message);
      else own.set(id, { ...message, startedAt: times.get(`${id} running`), endedAt: times.get(`${id} ${state}`) });
    }
  }
  for (const [id, copy] of copies) own.set(id, { ...(own.get(id) ?? copy), copy });
  const reports = await Promise.all(machines.map(({ fleet }) => allReports(fleet)));
  return { messages: [...own.values()], reports, sleeps };
}
