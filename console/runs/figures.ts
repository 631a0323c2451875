import { type Money, formatMoney } from '../../core/domain/money.js';
import type { Totals } from '../../core/domain/statuses.js';
import { splitOf } from '../parts/report.js';

/** Minor units, by currency. A currency with none is left out. */
export function totalOf(amounts: Money[]): Record<string, number> {
  const totals: Record<string, number> = {};
  for (const { currency, amountMinor } of amounts) {
    if (amountMinor !== 0) totals[currency] = (totals[currency] ?? 0) + amountMinor;
  }
  return totals;
}

export function partOf({ totals }: Totals, part: 'collected' | 'open'): Record<string, number> {
  return totalOf(
    Object.entries(totals).map(([currency, byStatus]) => ({
      currency,
      amountMinor: splitOf(byStatus)[part],
    })),
  );
}

export function formatTotal(amounts: Money[]): string {
  const sums = Object.entries(totalOf(amounts));
  return (
    sums.map(([currency, amountMinor]) => formatMoney({ amountMinor, currency })).join(' + ') ||
    'nothing'
  );
}
