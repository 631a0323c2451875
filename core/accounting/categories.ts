import type { BooksLine, BooksOrigin, BooksTotals } from './types.js';

interface Category {
  label: string;
  /** The total that its amounts go into. */
  total: 'gross' | 'refunds' | 'disputes' | 'fees' | 'payouts';
}

/** Stripe's reporting categories that billonce knows, in the order in which they are shown. */
export const CATEGORIES = new Map<string, Category>([
  ['charge', { label: 'Payments', total: 'gross' }],
  ['charge_failure', { label: 'Failed debits', total: 'gross' }],
  ['refund', { label: 'Refunds', total: 'refunds' }],
  ['refund_failure', { label: 'Failed refunds', total: 'refunds' }],
  ['dispute', { label: 'Disputes', total: 'disputes' }],
  ['dispute_reversal', { label: 'Disputes won', total: 'disputes' }],
  ['fee', { label: "Stripe's other fees", total: 'fees' }],
  ['tax', { label: "Tax on Stripe's fees", total: 'fees' }],
  ['payout', { label: 'Payouts', total: 'payouts' }],
  ['payout_reversal', { label: 'Returned payouts', total: 'payouts' }],
]);

export function labelOf(category: string): string {
  return CATEGORIES.get(category)?.label ?? `Unknown category: ${category}`;
}

export function originOf(category: string, hasBill: boolean): BooksOrigin {
  if (hasBill) return 'billonce';
  const total = CATEGORIES.get(category)?.total;
  return total === 'gross' || total === 'refunds' || total === 'disputes' ? 'other' : 'account';
}

/** The lines must be of one currency. */
export function totalsOf(lines: BooksLine[]): BooksTotals {
  const sums = { gross: 0, fees: 0, taxOnFees: 0, refunds: 0, disputes: 0, other: 0, payouts: 0 };
  for (const { category, amountMinor, feeMinor, taxMinor } of lines) {
    const total = CATEGORIES.get(category)?.total ?? 'other';
    sums[total] += total === 'gross' || total === 'other' ? amountMinor : -amountMinor;
    sums.fees += feeMinor;
    sums.taxOnFees += taxMinor - (category === 'tax' ? amountMinor : 0);
  }
  const { payouts, ...earned } = sums;
  const net = sums.gross - sums.fees - sums.refunds - sums.disputes + sums.other;
  return { ...earned, net, payouts };
}
