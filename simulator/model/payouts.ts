import type { Account } from './account.js';
import {
  KINDS,
  firstTransactionOf,
  fundsOf,
  inBalance,
  netMinor,
  post,
  reversalOf,
  statusOf,
} from './balance.js';
import type { Payout } from './records.js';

/** In each currency with something to pay, one payout takes every available transaction. */
export function payOutAutomatically(account: Account): Payout[] {
  const due = inBalance(account).filter(
    (row) => row.payout === null && statusOf(account, row) === 'available',
  );
  return [...new Set(due.map(({ currency }) => currency))].flatMap((currency) => {
    const contents = due.filter((row) => row.currency === currency);
    const amountMinor = contents.reduce((sum, row) => sum + netMinor(row), 0);
    if (amountMinor <= 0) return [];
    const { id } = createPayout(account, { amountMinor, currency, automatic: true });
    for (const row of contents) account.transactions.put({ ...row, payout: id });
    account.clock.after(account.settings.reconcileSeconds * 1000, () => {
      const reconciled = { ...account.payouts.get(id), reconciliation: 'completed' } as const;
      account.emit('payout.reconciliation_completed', account.payouts.put(reconciled));
    });
    return account.payouts.get(id);
  });
}

/** It has no contents. Its own transaction is among those of the next automatic payout. */
export function payOutManually(account: Account, amountMinor: number, currency: string): Payout {
  const availableMinor = fundsOf(account)[currency]?.available ?? 0;
  if (!(amountMinor > 0 && amountMinor <= availableMinor)) {
    throw new Error(`Cannot pay out ${amountMinor}: ${availableMinor} ${currency} is available.`);
  }
  return createPayout(account, { amountMinor, currency, automatic: false });
}

function createPayout(
  account: Account,
  terms: Pick<Payout, 'amountMinor' | 'currency' | 'automatic'>,
): Payout {
  const { amountMinor, currency, automatic } = terms;
  const { clock, payouts, settings } = account;
  const id = payouts.nextId();
  const transaction = post(account, {
    kind: KINDS.payout,
    source: id,
    amountMinor: -amountMinor,
    currency,
    // Stripe lists an automatic payout's own transaction with its contents.
    payout: automatic ? id : null,
  });
  const payout = payouts.put({
    ...terms,
    object: 'payout',
    id,
    created: clock.nowSeconds,
    arrivalDate: clock.nowSeconds + settings.payoutSeconds,
    status: 'pending',
    reconciliation: automatic ? 'in_progress' : 'not_applicable',
    transaction: transaction.id,
    failureTransaction: null,
  });
  const moveOn =
    (status: Payout['status'], event: 'payout.updated' | 'payout.paid') => (): void => {
      const before = payouts.get(id);
      if (before.status !== 'failed') account.emit(event, payouts.put({ ...before, status }));
    };
  clock.after(settings.payoutSeconds * 500, moveOn('in_transit', 'payout.updated'));
  clock.after(settings.payoutSeconds * 1000, moveOn('paid', 'payout.paid'));
  return account.emit('payout.created', payout);
}

/** It keeps its contents. The money comes back in a transaction of its own. */
export function failPayout(account: Account, payout: Payout): void {
  if (payout.status === 'failed') throw new Error(`${payout.id} has already failed.`);
  const returned = reversalOf(firstTransactionOf(account, payout.id), KINDS.failedPayout);
  const changes = { status: 'failed', failureTransaction: post(account, returned).id } as const;
  account.emit('payout.failed', account.payouts.put({ ...payout, ...changes }));
}
