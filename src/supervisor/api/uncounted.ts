// The models whose calls the default maxDailyCost leaves out, so that nobody takes them for capped.
import type { Status } from "../../protocol/methods.ts";
import type { Supervisor } from "../supervisor.ts";

/** Those that a running agent may call, and those that were called today. */
export function uncountedModels({ fleet, chats, store }: Supervisor): Status["uncounted"] {
  if (fleet.manifest.main.budgets.keyDollars === Infinity) return [];
  const running = [...fleet.links.values(), ...chats].flatMap(({ activity }) => activity?.uncounted ?? []);
  const called = store.usage.unpricedToday().map((model) => ({ model, why: "unpriced" as const }));
  const byModel = new Map([...called, ...running].map((one) => [one.model, one]));
  return [...byModel.values()].sort((a, b) => (a.model < b.model ? -1 : 1));
}
