// The `main` mailbox, as the main agent reads it. A report is read once it is in a transcript, and not before.
import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { MainMethod, MainParams, MainResults } from "../../protocol/main-methods.ts";
import { Topic } from "../../store/changes.ts";
import type { Store } from "../../store/store.ts";
import { countUnread, newestReport } from "../../store/unread-reports.ts";
import { excerpt } from "../../system/text.ts";
import { nextBatch } from "../mail/batch.ts";
import type { Seat } from "../mail/seat.ts";
import { promptIn, SCHEDULE_SENDER } from "../schedules/wording.ts";
import { onboardingPrompt } from "../setup/templates.ts";
import type { Supervisor } from "../supervisor.ts";

type MainMethods = { [M in MainMethod]: (params: MainParams<M>) => MainResults[M] | Promise<MainResults[M]> };

const SHOWN_REPORTS = 5;
const LINE_CHARACTERS = 120;

function waitingLines({ db, facts, reports }: Store): string[] {
  const lines: string[] = [];
  for (const { worker, text } of reports.unread()) {
    lines.push(excerpt(`${worker}: ${worker === SCHEDULE_SENDER ? promptIn(text) : text}`, LINE_CHARACTERS));
    if (lines.length === SHOWN_REPORTS) break;
  }
  const more = countUnread(db) - lines.length;
  return [
    ...(facts.get("onboarding") ? ["First-run set-up"] : []),
    ...lines,
    ...(more > 0 ? [`and ${more} more`] : []),
  ];
}

export function mailboxMethods({ store, configuration }: Supervisor, seat: Seat, left: AbortSignal): MainMethods {
  const { db, facts, reports, changes } = store;

  function markRead(batch: string): null {
    const offered = facts.get("mailOffered");
    if (offered?.batch !== batch) return null;
    if (offered.through === undefined) facts.set("onboarding", false);
    else reports.markReadThrough(offered.through);
    facts.set("mailOffered", undefined);
    changes.announce(Topic.events);
    changes.touch();
    return null;
  }

  /** Whoever took the last batch may have died before saying that it arrived. Its transcript knows. */
  async function settleLastOffer(): Promise<void> {
    const offered = facts.get("mailOffered");
    if (!offered?.transcript) return;
    const written = await readFile(offered.transcript).catch(() => undefined);
    if (written?.includes(offered.batch)) db.write(() => markRead(offered.batch));
  }

  return {
    "main.holdsMailbox": () => seat.claim(),

    "main.awaitMail"() {
      const due = () => seat.claim() && (facts.get("onboarding") || reports.hasUnread());
      return changes.until([Topic.events], () => due() || undefined, left);
    },

    async "main.watchMail"({ seen }) {
      if (seen === undefined) {
        await changes.until([Topic.events], () => seat.claim() || undefined, left);
        await settleLastOffer();
      }
      const look = () => {
        const state = [facts.get("onboarding"), facts.get("mailRead"), newestReport(db)].join();
        return state !== seen && seat.claim() ? { state, lines: waitingLines(store) } : undefined;
      };
      return changes.until([Topic.events], look, left);
    },

    async "main.takeMail"({ transcript, characters }) {
      await settleLastOffer();
      if (left.aborted || !seat.claim()) return null;
      return db.commit(() => {
        const due = facts.get("onboarding")
          ? { text: onboardingPrompt(configuration.manifest), report: null, through: undefined }
          : nextBatch(store, characters);
        if (!due) return null;
        const id = randomUUID();
        facts.set("mailOffered", { batch: id, transcript, through: due.through });
        return { id, text: due.text, report: due.report };
      });
    },

    "main.markRead": ({ batch }) => db.commit(() => markRead(batch)),
  };
}
