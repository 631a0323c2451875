// The balance and what moved it, in the plain form that tests judge by.
import type { Account } from './model/account.js';
import { inBalance, netMinor, statusOf } from './model/balance.js';
import type { Transaction } from './model/records.js';

/** In seconds since the epoch: from the first, up to but not including the second. */
export interface Interval {
  from?: number;
  to?: number;
}

/** Signed as in Stripe: `net` is `amount` less `fee` and `tax`. */
export interface Sums {
  count: number;
  amount: number;
  /** Before tax. */
  fee: number;
  tax: number;
  net: number;
}

export interface Statement {
  opening: number;
  closing: number;
  /** The part of `closing` that is still not available. */
  pending: number;
  categories: Record<string, Sums>;
}

/** For each settlement currency. */
export function statement(
  account: Account,
  { from = 0, to = Infinity }: Interval,
): Record<string, Statement> {
  const statements: Record<string, Statement> = {};
  for (const row of inBalance(account)) {
    if (row.created >= to) break;
    const own = (statements[row.currency] ??= {
      opening: 0,
      closing: 0,
      pending: 0,
      categories: {},
    });
    own.closing += netMinor(row);
    if (statusOf(account, row) === 'pending') own.pending += netMinor(row);
    if (row.created < from) own.opening += netMinor(row);
    else
      add(
        (own.categories[row.kind.category] ??= { count: 0, amount: 0, fee: 0, tax: 0, net: 0 }),
        row,
      );
  }
  return statements;
}

function add(sums: Sums, row: Transaction): void {
  sums.count += 1;
  sums.amount += row.amountMinor;
  sums.fee += row.feeMinor;
  sums.tax += row.taxMinor;
  sums.net += netMinor(row);
}
