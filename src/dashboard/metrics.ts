// The fleet for Prometheus. Each scrape is made afresh from the supervisor's figures, which outlive this process.
import { Counter, Gauge, Registry } from "@prometheus-io/client";
import { greet } from "../protocol/client.ts";
import { Disconnected } from "../protocol/peer.ts";
import type { Totals, Watched } from "../protocol/view-methods.ts";
import { endsWithin, PATIENCE_MS } from "../views/vigil.ts";

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

type Sample = [labels: Record<string, string>, value: number | null];

async function figuresOf(root: string): Promise<[Watched, Totals] | undefined> {
  try {
    const { peer } = await greet(root);
    return await Promise.all([peer.request<Watched>("watch"), peer.request<Totals>("totals")]).finally(() =>
      peer.close(),
    );
  } catch (error) {
    if (error instanceof Disconnected) return undefined;
    throw error;
  }
}

export async function metricsOf(root: string): Promise<string> {
  const registry = new Registry();
  const add = (Kind: typeof Gauge | typeof Counter, name: string, help: string, samples: Sample[]) => {
    const labelNames = Object.keys(samples[0]?.[0] ?? {});
    if (samples.length === 0) return;
    const metric = new Kind({ name: `orchestrator_${name}`, help, labelNames, registers: [registry] });
    for (const [labels, value] of samples) if (value !== null) metric.inc(labels, value);
  };
  const asked = figuresOf(root);
  const figures = (await endsWithin(asked, PATIENCE_MS)) ? await asked : undefined;
  add(Gauge, "up", "Whether the supervisor answers.", [[{}, figures ? 1 : 0]]);
  if (!figures) return registry.metrics();

  const [{ workers, approvals, manifestError }, { messages, usage }] = figures;
  const perLane = (value: (lane: (typeof workers)[number]) => number | null) =>
    workers.map((lane): Sample => [{ worker: lane.id }, value(lane)]);
  const perModel = (value: (row: (typeof usage)[number]) => number | null, labels = {}) =>
    usage.map((row): Sample => [{ worker: row.worker, model: row.model, ...labels }, value(row)]);
  add(Gauge, "manifest_broken", "Whether the saved manifest is broken.", [[{}, manifestError ? 1 : 0]]);
  add(Gauge, "approvals_waiting", "Tool calls that wait for a person.", [[{}, approvals.length]]);
  add(
    Gauge,
    "lane_state",
    "1 for the state that a lane is in.",
    workers.map(({ id, state }) => [{ worker: id, state }, 1]),
  );
  add(
    Gauge,
    "lane_state_start_time_seconds",
    "When it entered that state.",
    perLane(({ since }) => Date.parse(since) / 1000),
  );
  add(
    Gauge,
    "lane_needs_person",
    "Whether it waits for a person.",
    perLane(({ needsPerson }) => Number(needsPerson)),
  );
  add(
    Gauge,
    "lane_unconfined",
    "Whether nothing holds it to its folder.",
    perLane(({ unconfined }) => Number(Boolean(unconfined))),
  );
  add(
    Gauge,
    "lane_context_ratio",
    "How full its context is.",
    perLane(({ contextPercent: used }) => used && used / 100),
  );
  add(
    Counter,
    "lane_restarts_total",
    "Its restarts.",
    perLane(({ restarts }) => restarts),
  );
  add(
    Gauge,
    "messages",
    "Stored messages.",
    messages.map(({ worker, state, count }) => [{ worker, state }, count]),
  );
  add(
    Counter,
    "responses_total",
    "Responses from models.",
    perModel(({ responses }) => responses),
  );
  add(Counter, "tokens_total", "Tokens used.", [
    ...perModel(({ input }) => input, { direction: "input" }),
    ...perModel(({ output }) => output, { direction: "output" }),
  ]);
  add(
    Counter,
    "cost_dollars_total",
    "The cost of responses whose price is known.",
    perModel(({ cost }) => cost),
  );
  return registry.metrics();
}
