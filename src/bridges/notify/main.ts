// The entry of the notifier's bundle.
import { createHash } from "node:crypto";
import type { NotifyRule } from "../../manifest/bridge-types.ts";
import type { Announce, NotifyHost, StartBridge } from "../host.ts";
import { deliver } from "./targets.ts";
import { Watcher } from "./watcher.ts";
import { noticeOf, notificationOf } from "./wording.ts";

/** A rule may hold a secret, which must not reach the database. */
const nameOf = (rule: NotifyRule): string => createHash("sha256").update(JSON.stringify(rule)).digest("base64url");

export const start: StartBridge<NotifyHost, NotifyRule[]> = (host, rules, running) => {
  const byName = new Map(rules.map((rule) => [nameOf(rule), rule]));
  host.bookmarks.keepOnly([...byName.keys()]);
  for (const [name, rule] of byName) new Watcher(host, running, name, rule).start();
};

export const announce: Announce = async (host, reports, stop) => {
  const notices = reports.map((report) => ({ ...noticeOf(report, new Date().toISOString()), count: 1 }));
  const notification = notificationOf(host.fleetName(), notices);
  await Promise.all((["bell", "desktop"] as const).map((kind) => deliver(host, { kind }, notification, stop)));
};
