import { type Money, formatMoney, parseMoney } from '../domain/money.js';
import { plural } from '../platform/counts.js';
import { quoted } from '../sources/table.js';
import type { DraftTotals } from './draft-rows.js';
import type { GuardOptions } from './guards.js';

const CURRENCY_CODE = /^([a-z]{3})[\s:=]*|(?<![\s:=])[\s:=]*([a-z]{3})$/i;

/** Where the source differs from `--expect-total` and `--expect-count`. */
export function expectationProblems(totals: DraftTotals, options: GuardOptions): string[] {
  const { expectTotal = [], expectCount = totals.customers } = options;
  const problems = expectTotal.length > 0 ? totalProblems(totals.currencies, expectTotal) : [];
  if (expectCount !== totals.customers) {
    problems.push(
      `the source names ${plural(totals.customers, 'customer')} in ${plural(totals.rows, 'row')}, ` +
        `but --expect-count is ${plural(expectCount, 'customer')}`,
    );
  }
  return problems;
}

function totalProblems(totals: Money[], expectations: string[]): string[] {
  const problems: string[] = [];
  const owed = totals.filter(({ amountMinor }) => amountMinor > 0);
  const unchecked = new Set(owed);
  for (const text of expectations.map((expectation) => expectation.trim())) {
    const [, before, after] = CURRENCY_CODE.exec(text) ?? [];
    const currency = before ?? after ?? (owed.length === 1 ? owed[0]?.currency : undefined);
    const expected =
      currency === undefined
        ? { problem: `${quoted(text)} needs its currency, as in "1250.00 USD"` }
        : parseMoney(text.replace(CURRENCY_CODE, ''), currency);
    if ('problem' in expected) return [`--expect-total: ${expected.problem}`];

    const total = owed.find((each) => each.currency === expected.currency) ?? {
      ...expected,
      amountMinor: 0,
    };
    unchecked.delete(total);
    if (total.amountMinor !== expected.amountMinor) {
      problems.push(
        `the source adds up to ${formatMoney(total)}, but --expect-total is ${formatMoney(expected)}`,
      );
    }
  }
  for (const total of unchecked) {
    problems.push(
      `the source also holds ${formatMoney(total)}; give --expect-total for each currency`,
    );
  }
  return problems;
}
