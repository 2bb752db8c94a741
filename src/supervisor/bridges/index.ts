import { KeyValues } from "../../store/key-values.ts";
import { Outbox } from "../../store/outbox.ts";
import type { Part } from "../parts.ts";
import type { Supervisor } from "../supervisor.ts";
import { BridgePart } from "./bridge-part.ts";
import { discordHost, notifyHost } from "./hosts.ts";
import { Reminders } from "./reminders.ts";

/** Discord, `notify` and reminders. */
export function bridgeParts(supervisor: Supervisor): Part[] {
  const { db, changes } = supervisor.store;
  const settings = () => supervisor.configuration.manifest.bridges;
  const outbox = new Outbox(db, changes);
  const [discordMarks, notifyMarks] = [new KeyValues(db, "discord/"), new KeyValues(db, "notify/")];
  return [
    { reload() {}, notices: () => settings()?.problems ?? [] },
    new Reminders(supervisor, () => notifyHost(supervisor, notifyMarks, outbox)),
    new BridgePart(supervisor, {
      name: "discord",
      settings: () => settings()?.discord,
      host: () => discordHost(supervisor, discordMarks, outbox),
      forget() {
        discordMarks.keepOnly([]);
        outbox.keepOnly([]);
      },
    }),
    new BridgePart(supervisor, {
      name: "notify",
      settings: () => (settings()?.notify.length ? settings()?.notify : undefined),
      host: () => notifyHost(supervisor, notifyMarks, outbox),
      forget: () => notifyMarks.keepOnly([]),
    }),
  ];
}
