import type { Budget, Worker } from "../manifest/types.ts";

type Budgets = Worker["budgets"];

/** Whether the user has set one. The default does not count, since it refuses no model. */
export const hasCostCap = ({ fleet, own }: Budgets): boolean => Number.isFinite(Math.min(fleet.dollars, own.dollars));

export const hasCap = (budgets: Budgets): boolean =>
  hasCostCap(budgets) || Number.isFinite(Math.min(budgets.fleet.tokens, budgets.own.tokens));

const dollarsToday = (dollars: number): string => `$${dollars.toFixed(dollars < 1 ? 4 : 2)} today`;

function overrun(whose: string, cap: Budget, spent: Budget): string | undefined {
  if (spent.tokens >= cap.tokens) return `${whose} maxDailyTokens of ${cap.tokens} is spent (${spent.tokens} today)`;
  if (spent.dollars < cap.dollars) return undefined;
  return `${whose} maxDailyCost of $${cap.dollars} is spent (${dollarsToday(spent.dollars)})`;
}

function defaultOverrun(cap: number, spent: number): string | undefined {
  if (spent < cap) return undefined;
  return `the fleet's default maxDailyCost of $${cap} is spent (${dollarsToday(spent)}; agents.defaults.maxDailyCost sets another)`;
}

/** Which daily budget forbids another model call, if one does. The default holds back only calls that it counts. */
export const spentBudget = (budgets: Budgets, spent: Budgets, paidByKey: boolean): string | undefined =>
  overrun("its", budgets.own, spent.own) ??
  overrun("the fleet's", budgets.fleet, spent.fleet) ??
  (paidByKey ? defaultOverrun(budgets.keyDollars, spent.keyDollars) : undefined);

/** What the tightest of the budgets has left for such a call. */
export const budgetLeft = ({ own, fleet, keyDollars }: Budgets, spent: Budgets, paidByKey: boolean): Budget => ({
  tokens: Math.min(own.tokens - spent.own.tokens, fleet.tokens - spent.fleet.tokens),
  dollars: Math.min(
    own.dollars - spent.own.dollars,
    fleet.dollars - spent.fleet.dollars,
    paidByKey ? keyDollars - spent.keyDollars : Infinity,
  ),
});
