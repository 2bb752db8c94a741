import * as z from "zod";
import type { WrittenTiming } from "../policy/timing.ts";
import type { ScheduleView } from "../protocol/schedule-methods.ts";
import { badInput } from "../system/failure.ts";
import { excerpt } from "../system/text.ts";
import { type Tool, tool } from "./tool.ts";

export interface ScheduleActions {
  /** Those that the caller made with this tool. */
  ownSchedules(): ScheduleView[];
  addSchedule(prompt: string, when: WrittenTiming & { in?: string }): ScheduleView;
  removeSchedule(id: string): ScheduleView;
}

const optional = (meaning: string) => z.string().max(500).optional().describe(meaning);

const described = ({ id, when, next, problem, prompt }: ScheduleView): string =>
  `${id}, ${when}, next ${next ?? "never"}${problem ? ` (${problem})` : ""}: ${excerpt(prompt, 200)}`;

export const scheduleTools: Tool<ScheduleActions>[] = [
  tool({
    name: "schedule",
    description:
      "Have a prompt sent to you later, once or repeatedly (at most once a minute), or list or remove those that " +
      "you added. To add one, give prompt and exactly one of in, at, every and cron. Then finish your turn.",
    parameters: z.object({
      action: z.enum(["add", "list", "remove"]),
      prompt: z.string().max(16_000).optional().describe("What to do then. You may have forgotten this conversation"),
      in: optional("Once, after this long, such as 20m"),
      at: optional("Once, at a time such as 2030-01-31T09:00"),
      every: optional("An interval, such as 15m, 2h or 1d"),
      cron: optional("Such as 0 9 * * 1-5"),
      timezone: optional("For at and cron, such as Europe/Berlin. Default: this machine's"),
      id: optional("The schedule to remove"),
    }),
    run({ action, prompt, id, ...when }, actions) {
      if (action === "list") return actions.ownSchedules().map(described).join("\n") || "You have no schedules.";
      if (action === "remove") {
        if (!id) throw badInput("Give the id of the schedule to remove.");
        return `Removed ${actions.removeSchedule(id).id}.`;
      }
      // Some models fill in every parameter, with "" for those that they don't mean.
      const meant = Object.fromEntries(Object.entries(when).filter(([, value]) => value));
      return `Added ${described(actions.addSchedule(prompt ?? "", meant))}`;
    },
  }),
];
