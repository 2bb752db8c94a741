import { Cooldowns } from "../../../../policy/fallback.ts";
import { tierFor } from "../../../../policy/tiers.ts";
import type { TurnFacts } from "../turn-facts.ts";
import { isPriced, type LaneModels, modelName, type Target } from "./models.ts";

/** Which models a request may go to, and in what order. */
export class Router {
  readonly cooldowns: Cooldowns<Target>;
  readonly #models: LaneModels;
  readonly #note: (detail: string) => void;
  /** How often each group has been asked, by its first target. */
  readonly #asked = new Map<Target | undefined, number>();
  readonly #picked = new Map<string, Target>();
  #noted: string | undefined;

  constructor(models: LaneModels, cooldownMs: number, note: (detail: string) => void) {
    this.#models = models;
    this.cooldowns = new Cooldowns(cooldownMs);
    this.#note = note;
  }

  /** `selected` is the session's model. Without a turn, the request is Pi's own, such as a summary. */
  targets(selected: Target["model"], turn: TurnFacts | undefined): Target[] {
    const groups = [...(turn ? [] : this.#models.summaries), ...this.#groups(selected, turn)];
    const targets = groups.flatMap((group) => {
      // Entries that share a name take turns.
      const asked = this.#asked.get(group[0]) ?? 0;
      this.#asked.set(group[0], asked + 1);
      return [...group.slice(asked % group.length), ...group.slice(0, asked % group.length)];
    });
    const identity = ({ model, apiKey }: Target) => [modelName(model), model.baseUrl, apiKey].join();
    return targets.filter(
      (target, index) => targets.findIndex((other) => identity(other) === identity(target)) === index,
    );
  }

  #groups(selected: Target["model"], turn: TurnFacts | undefined): Target[][] {
    const { primary, fallbacks, images, tiers } = this.#models;
    if (turn?.images && images.length > 0) return images;
    if (!primary[0] || modelName(primary[0].model) !== modelName(selected))
      return [[this.#pick(selected)], ...fallbacks];
    if (!turn || !tiers) return [primary, ...fallbacks];
    const { tier, why } = tierFor(turn);
    const chosen = tiers[tier];
    if (this.#noted !== turn.id) this.#note(`${tier} tier, ${modelName((chosen?.[0] ?? primary[0]).model)}: ${why}`);
    this.#noted = turn.id;
    return [...(chosen ? [chosen] : []), primary, ...fallbacks];
  }

  /** A model that the person picked in the pane. A key goes only to the server that it was given for. */
  #pick(model: Target["model"]): Target {
    const sameServer = this.#models.all.find(
      (target) => target.model.provider === model.provider && target.model.baseUrl === model.baseUrl,
    );
    const target = this.#picked.get(modelName(model)) ?? { model, apiKey: sameServer?.apiKey, priced: isPriced(model) };
    this.#picked.set(modelName(model), target);
    return target;
  }
}
