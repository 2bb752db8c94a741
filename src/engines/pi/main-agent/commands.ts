// The main agent's slash commands. The person types them, so they use the person's client.
import type { ExtensionAPI, ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Client } from "../../../protocol/client.ts";
import type { WorkerStatus } from "../../../protocol/methods.ts";
import type { ScheduleView } from "../../../protocol/schedule-methods.ts";
import { badInput, messageOf } from "../../../system/failure.ts";
import { printable } from "../../../system/text.ts";
import { jump } from "./jump.ts";
import { laneLine, lanesIn } from "./monitor.ts";

/** Gives what to tell the person, if anything. */
type Command = (client: Client, ui: ExtensionUIContext, words: string) => Promise<string | undefined>;

const NEW_WORKER = "Add a worker";
const SET_UP = "Run first-run set-up";

const lanesOf = async (client: Client): Promise<WorkerStatus[]> => lanesIn(await client.call("status", {}));

/** The lane that `words` begins with, by id, title or slot, and the words after it. */
function addressed(lanes: WorkerStatus[], words: string): { id: string; rest: string } | undefined {
  const names = [
    ...lanes.flatMap(({ id, title }) => [id, title].map((name) => ({ id, name }))),
    ...lanes.map(({ id }, index) => ({ id, name: String(index + 1) })),
  ];
  const opens = (name: string) =>
    words.slice(0, name.length).toLowerCase() === name.toLowerCase() && !/\S/.test(words.charAt(name.length));
  const [found] = names.filter(({ name }) => opens(name)).sort((a, b) => b.name.length - a.name.length);
  return found && { id: found.id, rest: words.slice(found.name.length).trim() };
}

async function pickLane(ui: ExtensionUIContext, lanes: WorkerStatus[], title: string): Promise<string | undefined> {
  if (lanes.length === 0) throw badInput("There is no worker yet. /claw <purpose> adds one.");
  if (lanes.length === 1) return lanes[0]?.id;
  const lines = lanes.map(laneLine);
  return lanes[lines.indexOf((await ui.select(title, lines)) ?? "")]?.id;
}

async function bootstrap(client: Client): Promise<string> {
  return `The living documents are in place: ${(await client.call("bootstrap", {})).files.join(", ")}.`;
}

async function addWorker(client: Client, purpose: string): Promise<string> {
  const { id } = await client.call("addWorker", { purpose });
  const [lane] = (await client.call("up", { workers: [id] })).workers;
  return `Added ${id}, which works in ${lane?.cwd}.`;
}

const claw: Command = async (client, ui, words) => {
  if (words) return words === "bootstrap" ? bootstrap(client) : addWorker(client, words);
  const lanes = await lanesOf(client);
  const lines = lanes.map(laneLine);
  const choice = await ui.select("Enter a lane, or change the fleet", [...lines, NEW_WORKER, SET_UP]);
  if (choice === SET_UP) return bootstrap(client);
  const lane = lanes[lines.indexOf(choice ?? "")];
  if (lane) await jump(client, ui, lane.id);
  const purpose = choice === NEW_WORKER ? (await ui.input("What is it for?"))?.trim() : undefined;
  return purpose ? addWorker(client, purpose) : undefined;
};

const steer: Command = async (client, ui, words) => {
  const lanes = await lanesOf(client);
  const named = addressed(lanes, words);
  const text = named?.rest ?? words;
  if (text === "") throw badInput("Usage: /steer [slot|worker] <text>");
  const id = named?.id ?? (await pickLane(ui, lanes, "Steer which lane?"));
  if (!id) return undefined;
  const { notices } = await client.call("send", { to: [id], text, steer: true });
  return [`Sent to ${id}.`, ...notices].join(" ");
};

const enter: Command = async (client, ui, words) => {
  const lanes = await lanesOf(client);
  const id = words ? addressed(lanes, words)?.id : await pickLane(ui, lanes, "Enter which lane?");
  if (id) await jump(client, ui, id);
  else if (words) throw badInput(`No lane is called ${words}. There are: ${lanes.map((lane) => lane.id).join(", ")}.`);
  return undefined;
};

const pulseLine = ({ id, title, when, next, problem }: ScheduleView): string =>
  [id, title, when, problem ?? (next && `next ${new Date(next).toLocaleString()}`)].filter(Boolean).join(" · ");

const pulse: Command = async (client, _ui, words) => {
  const all = await client.call("schedules", {});
  if (words === "") return all.map(pulseLine).join("\n") || "There is no pulse or schedule.";
  const wanted = /^run\s+(.+)$/s.exec(words)?.[1]?.toLowerCase();
  if (!wanted) throw badInput("Usage: /pulse, or /pulse run <id|owner:id|title>");
  const [found, ...others] = all.filter(({ id, worker, title }) =>
    [id, id.slice(worker.length + 1), title].some((name) => name.toLowerCase() === wanted),
  );
  if (!found) throw badInput(`No pulse is called ${wanted}. /pulse lists them.`);
  if (others.length > 0) throw badInput(`Which one? ${[found, ...others].map(({ id }) => id).join(", ")}`);
  await client.call("runSchedule", { id: found.id });
  return `Queued ${found.id}.`;
};

export const COMMANDS: Record<string, { description: string; run: Command }> = {
  claw: { description: "The fleet's menu; `bootstrap` for first-run set-up; or a new worker's purpose", run: claw },
  steer: { description: "[slot|worker] <text>: say something to a lane, in its running turn", run: steer },
  jump: { description: "[slot|worker]: enter a lane, until you detach", run: enter },
  pulse: { description: "List pulses and schedules; `run <id|owner:id|title>` runs one now", run: pulse },
};

export function registerCommands(api: ExtensionAPI, client: Client): void {
  for (const [name, { description, run }] of Object.entries(COMMANDS)) {
    api.registerCommand(name, {
      description,
      async handler(words, { ui }) {
        try {
          const said = await run(client, ui, words.trim());
          if (said) ui.notify(printable(said));
        } catch (error) {
          ui.notify(printable(messageOf(error)), "error");
        }
      },
    });
  }
}
