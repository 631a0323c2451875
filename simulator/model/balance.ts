// The account's balance, which is nothing but the sum of its transactions.
import type { Account } from './account.js';
import type { Transaction, TransactionKind } from './records.js';

function kind(type: string, category: string): TransactionKind {
  return { type, category, balanceType: 'payments', description: null };
}

export const KINDS = {
  cardPayment: kind('charge', 'charge'),
  debit: kind('payment', 'charge'),
  failedDebit: kind('payment_failure_refund', 'charge_failure'),
  cardRefund: kind('refund', 'refund'),
  debitRefund: kind('payment_refund', 'refund'),
  failedRefund: kind('refund_failure', 'refund_failure'),
  dispute: kind('adjustment', 'dispute'),
  wonDispute: kind('adjustment', 'dispute_reversal'),
  payout: kind('payout', 'payout'),
  failedPayout: kind('payout_failure', 'payout_reversal'),
};

type Movement = Pick<Transaction, 'kind' | 'source' | 'amountMinor' | 'currency'> &
  Partial<Pick<Transaction, 'exchangeRate' | 'feeMinor' | 'taxMinor' | 'availableOn' | 'payout'>>;

/** One that appears late keeps the time, and the place in lists, that it has now. */
export function post(account: Account, movement: Movement, lateSeconds = 0): Transaction {
  const created = account.clock.nowSeconds;
  return account.transactions.put({
    id: account.transactions.nextId(),
    created,
    appearsAt: created + lateSeconds,
    availableOn: movement.availableOn ?? created,
    kind: movement.kind,
    source: movement.source,
    amountMinor: movement.amountMinor,
    currency: movement.currency,
    exchangeRate: movement.exchangeRate ?? null,
    feeMinor: movement.feeMinor ?? 0,
    taxMinor: movement.taxMinor ?? 0,
    payout: movement.payout ?? null,
  });
}

/** What takes a transaction's amount back, at its own rate. */
export function reversalOf(original: Transaction, kind: TransactionKind): Movement {
  const { source, amountMinor, currency, exchangeRate } = original;
  return { kind, source, amountMinor: -amountMinor, currency, exchangeRate };
}

export function firstTransactionOf(account: Account, source: string): Transaction {
  return account.transactions.slice(['source', source], 0, 1)[0] as Transaction;
}

export interface Activity {
  /** Negative for what leaves the balance. */
  amountMinor: number;
  currency?: string;
  type?: string;
  category?: string;
  description?: string;
  balanceType?: string;
  feeMinor?: number;
  taxMinor?: number;
}

/** A movement with no source: by default, one of Stripe's own fees. */
export function postActivity(account: Account, activity: Activity): Transaction {
  const { type = 'stripe_fee', category = 'fee', balanceType = 'payments', description } = activity;
  const kind = { type, category, balanceType, description: description ?? null };
  const movement = { currency: 'usd', ...activity, kind, source: null };
  return post(account, movement, account.settings.lateSeconds);
}

export function netMinor({ amountMinor, feeMinor, taxMinor }: Transaction): number {
  return amountMinor - feeMinor - taxMinor;
}

export function hasAppeared(account: Account, { appearsAt }: Transaction): boolean {
  return appearsAt <= account.clock.nowSeconds;
}

export function statusOf(account: Account, { availableOn }: Transaction): 'available' | 'pending' {
  return availableOn <= account.clock.nowSeconds ? 'available' : 'pending';
}

/** Those that make up the payments balance, oldest first. */
export function inBalance(account: Account): Transaction[] {
  return account.transactions
    .slice(['source', undefined])
    .filter((row) => row.kind.balanceType === 'payments' && hasAppeared(account, row));
}

export type Funds = Record<string, { available: number; pending: number }>;

export function fundsOf(account: Account): Funds {
  const funds: Funds = {};
  for (const row of inBalance(account)) {
    (funds[row.currency] ??= { available: 0, pending: 0 })[statusOf(account, row)] += netMinor(row);
  }
  return funds;
}
