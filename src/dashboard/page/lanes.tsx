import { useMemo, useState } from "preact/hooks";
import type { WorkerStatus } from "../../protocol/methods.ts";
import type { Watched } from "../../protocol/view-methods.ts";
import { dollars, FULL_CONTEXT, percent, tokens } from "../../views/figures.ts";
import { activityOf, byUrgency, poolNotes, stateCounts, unlandedOf } from "../../views/fleet-view.ts";
import { Approvals } from "./approvals.tsx";
import { laneLink } from "./hooks.ts";
import { LanePanel } from "./lane-panel.tsx";
import { Age, Empty, Prose, State, Unconfined } from "./parts.tsx";

function Card({ lane, activity, selected }: { lane: WorkerStatus; activity: string; selected: boolean }) {
  const { id, title, host, emoji, state, task, queued, held, contextPercent, tokensToday, costToday } = lane;
  // Of 200 cards, only the one that has changed is drawn again.
  return useMemo(
    () => (
      <a class="card" href={laneLink(id)} data-lane={id} data-needs={lane.needsPerson} aria-current={selected}>
        <div class="row">
          <b class="name">
            {emoji} {id} {title.toLowerCase() !== id.toLowerCase() && <span class="quiet">{title}</span>}
            {host && <span class="quiet"> on {host}</span>}
          </b>
          <Unconfined why={lane.unconfined} />
          <State state={state} />
          <Age since={lane.activitySince} />
        </div>
        <p class="activity">
          <Prose text={activity} />
          {!activity && state !== "starting" && <span class="quiet">waits for a message</span>}
          {task && <span class="task">{task}</span>}
        </p>
        <div class="row figures">
          <span class="meter" hidden={contextPercent === null} data-full={(contextPercent ?? 0) >= FULL_CONTEXT}>
            <span style={{ width: `${Math.min(contextPercent ?? 0, 100)}%` }} />
          </span>
          <span class="name">{contextPercent !== null && `${percent(contextPercent)} context`}</span>
          <span title="Not landed">{unlandedOf(lane)}</span>
          {queued + held > 0 && <b>{queued + held} queued</b>}
          <span>{costToday === null ? `${tokens(tokensToday)} tokens` : dollars(costToday)}</span>
        </div>
      </a>
    ),
    [lane, activity, selected],
  );
}

export function Lanes({ status, route: [selected, tab] }: { status: Watched; route: string[] }) {
  const [filter, setFilter] = useState("");
  const open = status.workers.find(({ id }) => id === selected);
  const wanted = filter.trim().toLowerCase();
  const shown = byUrgency(status.workers).filter(({ id, title, state, host }) =>
    `${id} ${title} ${state} ${host ?? ""}`.toLowerCase().includes(wanted),
  );
  return (
    <div class="lanes" data-open={open !== undefined}>
      <section class="fleet" aria-label="Lanes">
        <Approvals approvals={status.approvals.filter(({ worker }) => worker !== open?.id)} />
        {status.workers.length === 0 ? (
          <Empty title="No workers yet" text="`orchestrator worker add <id>` adds one, and it shows here at once." />
        ) : (
          <div class="row toolbar">
            {stateCounts(status.workers).map((counted) => (
              <State key={counted.state} {...counted} />
            ))}
            <span class="grow quiet">{poolNotes(status).join(" · ")}</span>
            <input
              type="search"
              aria-label="Filter lanes"
              placeholder="Filter  /"
              value={filter}
              onInput={({ currentTarget }) => setFilter(currentTarget.value)}
            />
          </div>
        )}
        <div class="cards">
          {shown.map((lane) => (
            <Card key={lane.id} lane={lane} activity={activityOf(lane, status)} selected={lane === open} />
          ))}
        </div>
      </section>
      {open && <LanePanel key={open.id} lane={open} status={status} tab={tab} />}
    </div>
  );
}
