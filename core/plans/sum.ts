import type { CurrencyTotal } from './draft-rows.js';

export interface Sum {
  bills: number;
  /** Minor units, by currency. */
  totals: Record<string, number>;
}

export function sumOf(parts: CurrencyTotal[]): Sum {
  const sum: Sum = { bills: 0, totals: {} };
  for (const { currency, bills, amountMinor } of parts) {
    sum.bills += bills;
    sum.totals[currency] = (sum.totals[currency] ?? 0) + amountMinor;
  }
  return sum;
}
