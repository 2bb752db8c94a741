import fc from "fast-check";
import { expect, test } from "vitest";
import { budgetLeft, hasCap, hasCostCap, spentBudget } from "../../src/policy/budget.ts";

const SETTINGS = { seed: 1, numRuns: 1000 };
const NONE = { tokens: Infinity, dollars: Infinity };

const budgetsOf = (amount) => {
  const budget = fc.record({ tokens: amount, dollars: amount });
  return fc.record({ own: budget, fleet: budget });
};
const caps = budgetsOf(fc.oneof(fc.constant(Infinity), fc.integer({ min: 1, max: 10 })));
const pairs = ["own", "fleet"].flatMap((whose) => ["tokens", "dollars"].map((unit) => [whose, unit]));

test("a call is refused exactly when one of the four caps is reached", () => {
  const property = fc.property(caps, budgetsOf(fc.nat(10)), (caps, spent) => {
    const reached = pairs.some(([whose, unit]) => spent[whose][unit] >= caps[whose][unit]);
    expect(spentBudget(caps, spent) !== undefined).toBe(reached);
    expect(hasCap(caps)).toBe(pairs.some(([whose, unit]) => caps[whose][unit] < Infinity));
    expect(hasCostCap(caps)).toBe(caps.own.dollars < Infinity || caps.fleet.dollars < Infinity);
  });
  fc.assert(property, SETTINGS);
});

test("the default cap stops only a call that a key pays for, and nothing is left exactly when a call is refused", () => {
  const amount = fc.nat(10);
  const property = fc.property(caps, budgetsOf(amount), amount, fc.boolean(), (own, used, keyDollars, paidByKey) => {
    const [budgets, spent] = [
      { ...own, keyDollars: 5 },
      { ...used, keyDollars },
    ];
    const refused = spentBudget(budgets, spent, paidByKey) !== undefined;
    expect(refused).toBe(spentBudget(budgets, spent, false) !== undefined || (paidByKey && keyDollars >= 5));
    expect(Math.min(...Object.values(budgetLeft(budgets, spent, paidByKey))) <= 0).toBe(refused);
  });
  fc.assert(property, SETTINGS);
});

test("a refusal says whose cap it is, which setting, and what was spent", () => {
  const spent = { own: { tokens: 12, dollars: 0.0042 }, fleet: { tokens: 99, dollars: 7.5 } };
  const refusal = (own, fleet) => spentBudget({ own: { ...NONE, ...own }, fleet: { ...NONE, ...fleet } }, spent);
  expect(refusal({ tokens: 10 }, { tokens: 10 })).toBe("its maxDailyTokens of 10 is spent (12 today)");
  expect(refusal({}, { dollars: 5 })).toBe("the fleet's maxDailyCost of $5 is spent ($7.50 today)");
  expect(refusal({ dollars: 0.004 })).toBe("its maxDailyCost of $0.004 is spent ($0.0042 today)");
});
