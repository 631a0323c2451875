import type { Account } from './account.js';
import { KINDS as TRANSACTION_KINDS, post, reversalOf } from './balance.js';
import { endMandates } from './mandates.js';
import { convert, taxed } from './pricing.js';
import type { Charge, Dispute, Transaction } from './records.js';

/** A resolution refunds the cardholder and a block does not. Both have the status `prevented`. */
const KINDS = {
  chargeback: { status: 'needs_response', withdraws: true },
  inquiry: { status: 'warning_needs_response', withdraws: false },
  resolution: { status: 'prevented', withdraws: true },
  block: { status: 'prevented', withdraws: false },
} as const;

export type DisputeKind = keyof typeof KINDS;

export function holdsFunds({ transactions }: Dispute): boolean {
  return transactions.reduce((sum, { amountMinor }) => sum + amountMinor, 0) < 0;
}

export function scheduleDispute(account: Account, { id, method }: Charge): void {
  const delaySeconds = method.behaviour.type === 'card' ? 0 : account.settings.debitSeconds;
  account.clock.after(delaySeconds * 1000, () => {
    const charge = account.charges.get(id);
    if (!charge.disputed) openDispute(account, charge);
  });
}

export function openDispute(
  account: Account,
  charge: Charge,
  kind: DisputeKind = charge.method.behaviour.dispute ?? 'chargeback',
): void {
  const isDebit = charge.method.behaviour.type !== 'card';
  const { status, withdraws } = KINDS[isDebit ? 'chargeback' : kind];
  const { pricing } = account;
  const id = account.disputes.nextId();
  const withdrawal = {
    ...convert(pricing, -charge.terms.amountMinor, charge.terms.currency),
    ...taxed(pricing, pricing.disputeFeeMinor),
    kind: TRANSACTION_KINDS.dispute,
    source: id,
  };
  const dispute = account.disputes.put({
    object: 'dispute',
    id,
    created: account.clock.nowSeconds,
    charge: account.charges.put({ ...charge, disputed: true }),
    // A disputed debit cannot be contested.
    status: isDebit ? 'lost' : status,
    transactions: withdraws ? [post(account, withdrawal)] : [],
  });
  account.emit('charge.dispute.created', dispute);
  if (withdraws) account.emit('charge.dispute.funds_withdrawn', dispute);
  if (isDebit) {
    account.emit('charge.dispute.closed', dispute);
    endMandates(account, charge.method.id);
  }
}

function reinstate(account: Account, withdrawal: Transaction): Transaction {
  const fee = { feeMinor: -withdrawal.feeMinor, taxMinor: -withdrawal.taxMinor };
  return post(account, {
    ...reversalOf(withdrawal, TRANSACTION_KINDS.wonDispute),
    ...(account.pricing.returnsDisputeFee && fee),
  });
}

export function closeDispute(account: Account, dispute: Dispute, status: 'won' | 'lost'): void {
  const { transactions } = dispute;
  const reinstated = status === 'won' ? transactions.map((row) => reinstate(account, row)) : [];
  const changes = { status, transactions: [...transactions, ...reinstated] };
  const closed = account.disputes.put({ ...dispute, ...changes });
  account.emit('charge.dispute.closed', closed, dispute);
  if (status === 'won') account.emit('charge.dispute.funds_reinstated', closed);
}
