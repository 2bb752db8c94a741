import { useLayoutEffect, useRef } from "preact/hooks";
import type { WorkerStatus } from "../../protocol/methods.ts";
import type { Watched } from "../../protocol/view-methods.ts";
import { canResume, factsOf } from "../../views/fleet-view.ts";
import { Approvals } from "./approvals.tsx";
import { call } from "./connection.ts";
import { Conversation } from "./conversation.tsx";
import { Diff } from "./diff.tsx";
import { laneLink, useAction } from "./hooks.ts";
import { Age, Problem, Prose, State, Tabs, Unconfined } from "./parts.tsx";
import { SendBox } from "./send-box.tsx";
import { LiveTerminal } from "./terminal.tsx";

export function LanePanel({ lane, status, tab }: { lane: WorkerStatus; status: Watched; tab: string | undefined }) {
  const { id: worker, state, reason } = lane;
  const { act, busy, error } = useAction();
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), []);
  const tabs = ["messages", "terminal", ...(lane.branch ? ["diff"] : [])];
  const current = tabs.find((name) => name === tab) ?? "messages";
  const approvals = status.approvals.filter((approval) => approval.worker === worker);
  return (
    <section class="panel" aria-label={`Lane ${worker}`}>
      <header>
        <div class="row">
          <h2 class="name" tabIndex={-1} ref={heading}>
            {lane.emoji} {worker}
          </h2>
          {canResume(lane, status) && (
            <button type="button" disabled={busy} onClick={() => act(() => call("resume", { worker }))}>
              Resume
            </button>
          )}
          {(state === "working" || lane.task !== null) && (
            <button type="button" disabled={busy} onClick={() => act(() => call("interrupt", { worker }))}>
              Interrupt
            </button>
          )}
          <a class="button" href="#/lanes">
            Close
          </a>
        </div>
        <div class="row facts">
          <State state={state} />
          <Unconfined why={lane.unconfined} />
          <Age since={lane.since} />
          <span class="name">{factsOf(lane).join(" · ")}</span>
        </div>
        {reason && state !== "working" && approvals.length === 0 && (
          <p class={lane.needsPerson ? "warning" : "quiet"}>
            <Prose text={reason} />
          </p>
        )}
        <Problem text={error} />
        <Approvals approvals={approvals} />
        <Tabs label="Lane views" names={tabs} current={current} link={(name) => laneLink(worker, name)} />
      </header>
      {current === "messages" && <Conversation lane={lane} />}
      {current === "terminal" && <LiveTerminal lane={lane} />}
      {current === "diff" && <Diff lane={lane} />}
      {current !== "terminal" && <SendBox lane={lane} />}
    </section>
  );
}
