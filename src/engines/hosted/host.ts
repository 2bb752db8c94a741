// Takes what the agent says and asks to the turn, the conversation or the supervisor.
import { LAST_ROUND, REFLECT } from "../prompts.ts";
import { type Toolbox, type Tools, textResult } from "../toolbox/toolbox.ts";
import type { Entry, Host } from "./agent.ts";
import type { Surroundings } from "./turn.ts";
import type { Turns } from "./turns.ts";

interface Rest extends Pick<Host, "instructions" | "switched" | "died"> {
  /** For an entry that a person should see. */
  display(entry: Entry): void;
}

export function hostOf(lane: Surroundings, turns: Turns, { display, ...rest }: Rest): Host {
  const { agent, conversation, memory, meter, show } = lane;
  return {
    ...rest,
    started: () => turns.adopt(),
    entered(entry) {
      const passing = conversation().pass;
      turns.current?.entering(entry);
      if (conversation().add(entry)) display(entry);
      if (passing && entry.type === "reply") memory.note("done");
      if (entry.type === "compaction") memory.newCycle();
    },
    alive: () => turns.current?.alive(),
    streamed: (kind, piece) => turns.current?.streamed(kind, piece) ?? true,
    used(usage) {
      meter.record(usage, agent().billing);
      turns.current?.responseEnded();
    },
    measured({ model, tokens, window }) {
      memory.measured(tokens, window);
      const contextPercent = tokens !== null && window ? Math.round((100 * tokens) / window) : null;
      show({ model, contextWindow: window, contextPercent });
    },
    async roundEnded() {
      const turn = turns.current;
      await turn?.exchange?.hold(turn.roundEnded(turn.exchange)).catch((error) => rest.died(String(error)));
    },
    async permit() {
      const turn = turns.current;
      return turn?.exchange
        ? turn.exchange.hold(turn.permit())
        : (await meter.permit(agent().billing, undefined)) === undefined;
    },
    retrying: (fault) => turns.current?.retrying(fault),
    mayCompact: () => memory.mayCompact(),
    compacting(underWay) {
      turns.current?.exchange?.expectLife();
      show({ doing: underWay ? "compacting" : null });
    },
    ended: (ending) => turns.current?.exchange?.ended(ending),
  };
}

/** The toolbox, with each call tied to its turn. */
export function toolsOf({ settings, show }: Surroundings, turns: Turns, toolbox: Toolbox): Tools {
  return {
    list: () => toolbox.list(),
    async call(call, signal) {
      const turn = turns.current;
      const exchange = turn?.exchange;
      if (!exchange || exchange.signal.aborted) return textResult("The turn was interrupted.", true);
      if (turn.limit) return textResult(LAST_ROUND[turn.limit], true);
      if (!(await exchange.hold(turn.mayRun(call, exchange)))) return textResult("The turn was interrupted.", true);
      show({ doing: `running ${call.name}` });
      const stopped = AbortSignal.any([exchange.signal, ...(signal ? [signal] : [])]);
      const result = await exchange.hold(toolbox.call(call, stopped));
      if (!result.isError || !settings.enableSelfCorrection) return result;
      return { ...result, content: [...result.content, { type: "text", text: REFLECT }] };
    },
  };
}
