// What a listed user can ask of the fleet itself. Anything else goes to the channel's worker.
import type { WaitingApproval } from "../../protocol/methods.ts";
import { badInput } from "../../system/failure.ts";
import { excerpt } from "../../system/text.ts";
import type { Bridge } from "./bridge.ts";
import { verbatim } from "./verbatim.ts";

const REASON_LENGTH = 300;

type Command = (bridge: Bridge, user: string) => string | Promise<string>;

/** The way to answer comes last, so that it is never read before the whole call. */
export function approvalText({ id, worker, tool, summary, unconfined }: WaitingApproval): string {
  const how = unconfined ? ", **without a sandbox**" : "";
  return `\`${worker}\` asks to use \`${tool}\`${how}:\n${verbatim(summary)}\n\`!approve ${id}\` or \`!deny ${id}\``;
}

function status({ host }: Bridge): string {
  const lines = host
    .lanes()
    .toSorted((a, b) => Number(b.needsPerson) - Number(a.needsPerson))
    .map(({ id, state, unconfined, queued, reason }) =>
      [
        `${id}: ${state}`,
        unconfined && ", unconfined",
        queued > 0 && `, ${queued} queued`,
        reason && ` (${excerpt(reason, REASON_LENGTH)})`,
      ]
        .filter(Boolean)
        .join(""),
    );
  return verbatim(lines.join("\n"));
}

/** Only those of workers that have a channel. */
async function waiting({ host, settings }: Bridge): Promise<WaitingApproval[]> {
  const hasChannel = (lane: string) => settings.channels.some(({ worker }) => worker === host.workerOf(lane));
  return (await host.approvals()).filter(({ worker }) => hasChannel(worker));
}

const approvals: Command = async (bridge) =>
  (await waiting(bridge)).map(approvalText).join("\n\n") || "No approval waits.";

const decide =
  (id: string, approved: boolean): Command =>
  async (bridge, user) => {
    const approval = (await waiting(bridge)).find((one) => one.id === id);
    if (!approval)
      throw badInput("No approval with that id waits for a worker that has a channel. `!approvals` lists them.");
    await bridge.host.decide(id, approved);
    bridge.host.note(`user ${user} ${approved ? "approved" : "denied"} ${id}`, approval.worker);
    return `${approved ? "Approved" : "Denied"} ${id} of \`${approval.worker}\`.`;
  };

export function commandIn(text: string): Command | undefined {
  const [, name, id] = /^!(status|approvals|approve|deny)(?:\s+(\S.*))?$/s.exec(text.trim().toLowerCase()) ?? [];
  if (name === undefined) return undefined;
  if (name === "status") return status;
  // Without an id it could answer something that the user has not seen, so it lists them.
  return name === "approvals" || id === undefined ? approvals : decide(id, name === "approve");
}
