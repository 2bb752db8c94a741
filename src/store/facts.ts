import type { ProcessId } from "../system/processes.ts";
import type { Database } from "./database.ts";
import { KeyValues } from "./key-values.ts";

interface FactTypes {
  /** The project that the recorded processes belong to. It differs after the folder is copied or moved. */
  root: string;
  /** True from the moment `down` is asked for until it is done. */
  closing: boolean;
  /** The supervisor was started for `run`, and ends with the last one. */
  lent: boolean;
  /** When `restore` brought this database back. */
  restoredAt: number;
  tmuxServer: ProcessId;
  /** The person's answers on loading a folder's own Pi settings, by folder. */
  trust: Record<string, boolean>;
  /** The main agent that gets reports, and the chat that carries on the main conversation. */
  mailboxHolder: ProcessId;
  conversationHolder: ProcessId;
  /** The `seq` of the last report that is in a transcript of the main agent's. */
  mailRead: number;
  /** The batch that was last handed out, until it is known to have arrived. Onboarding has no `through`. */
  mailOffered: { batch: string; transcript: string | null; through?: number };
  /** Unset until first-run set-up has run, and then true until the main agent has been told. */
  onboarding: boolean;
  /** In a cluster: tells this machine from another that claims its host name. */
  machine: string;
  /** The name under which this machine has sent its open mail. */
  host: string;
  /** The `seq` of the last report that the other machines have been sent. */
  reportsSent: number;
}

/** Single values about the fleet as a whole. */
export interface Facts {
  get<Name extends keyof FactTypes>(name: Name): FactTypes[Name] | undefined;
  set<Name extends keyof FactTypes>(name: Name, value: FactTypes[Name] | undefined): void;
}

export const factsIn = (db: Database): Facts => new KeyValues(db, "");
