import type { Budget, Worker } from "../manifest/types.ts";

type Budgets = Worker["budgets"];

export const hasCostCap = ({ fleet, own }: Budgets): boolean => Number.isFinite(Math.min(fleet.dollars, own.dollars));

export const hasCap = (budgets: Budgets): boolean =>
  hasCostCap(budgets) || Number.isFinite(Math.min(budgets.fleet.tokens, budgets.own.tokens));

function overrun(whose: string, cap: Budget, spent: Budget): string | undefined {
  if (spent.tokens >= cap.tokens) return `${whose} maxDailyTokens of ${cap.tokens} is spent (${spent.tokens} today)`;
  if (spent.dollars < cap.dollars) return undefined;
  return `${whose} maxDailyCost of $${cap.dollars} is spent ($${spent.dollars.toFixed(spent.dollars < 1 ? 4 : 2)} today)`;
}

/** Which daily budget forbids another model call, if one does. */
export const spentBudget = (budgets: Budgets, spent: Budgets): string | undefined =>
  overrun("its", budgets.own, spent.own) ?? overrun("the fleet's", budgets.fleet, spent.fleet);
