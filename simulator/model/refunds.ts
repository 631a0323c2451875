import type { Account } from './account.js';
import { KINDS, post, reversalOf } from './balance.js';
import { holdsFunds } from './disputes.js';
import { invalid } from './errors.js';
import { convert } from './pricing.js';
import type { Charge, Refund } from './records.js';

type RefundRequest = Pick<Refund, 'reason' | 'metadata'> & { amountMinor: number | undefined };

export function createRefund(account: Account, charge: Charge, request: RefundRequest): Refund {
  const remainingMinor = refundableMinor(account, charge);
  const { amountMinor = remainingMinor, reason, metadata } = request;
  if (amountMinor > remainingMinor) {
    const message = `Refund amount ${amountMinor} is more than the unrefunded ${remainingMinor}.`;
    throw invalid(message, { param: 'amount' });
  }
  const { type, refund: trait } = charge.method.behaviour;
  const id = account.refunds.nextId();
  // Stripe keeps the payment's fee.
  const movement = {
    ...convert(account.pricing, -amountMinor, charge.terms.currency),
    kind: type === 'card' ? KINDS.cardRefund : KINDS.debitRefund,
    source: id,
  };
  const refund = account.refunds.put({
    object: 'refund',
    id,
    created: account.clock.nowSeconds,
    charge: account.charges.put({ ...charge, refundedMinor: charge.refundedMinor + amountMinor }),
    amountMinor,
    status: trait === 'pending' || type !== 'card' ? 'pending' : 'succeeded',
    reason,
    metadata,
    transaction: post(account, movement, account.settings.lateSeconds).id,
    failureTransaction: null,
  });
  account.emit('refund.created', refund);
  account.emit('charge.refunded', refund.charge, charge);
  if (refund.status === 'pending' || trait === 'fails') {
    account.clock.after(account.settings.refundSeconds * 1000, () => {
      settleRefund(account, refund, trait === 'fails' ? 'failed' : 'succeeded');
    });
  }
  return refund;
}

function refundableMinor(account: Account, charge: Charge): number {
  if (charge.status !== 'succeeded') {
    throw invalid(`Charge ${charge.id} has not succeeded.`, { code: 'charge_not_refundable' });
  }
  if (account.disputes.slice(['charge', charge.id]).some(holdsFunds)) {
    throw invalid(`Charge ${charge.id} has been charged back.`, { code: 'charge_disputed' });
  }
  const remainingMinor = charge.terms.amountMinor - charge.refundedMinor;
  if (remainingMinor === 0) {
    const message = `Charge ${charge.id} has already been refunded.`;
    throw invalid(message, { code: 'charge_already_refunded' });
  }
  return remainingMinor;
}

function settleRefund(account: Account, refund: Refund, status: 'succeeded' | 'failed'): void {
  const returned = reversalOf(account.transactions.get(refund.transaction), KINDS.failedRefund);
  const failureTransaction = status === 'failed' ? post(account, returned).id : null;
  const settled = account.refunds.put({ ...refund, status, failureTransaction });
  account.emit('refund.updated', settled, refund);
  if (status === 'succeeded') return;
  const charge = account.charges.get(refund.charge.id);
  account.charges.put({ ...charge, refundedMinor: charge.refundedMinor - refund.amountMinor });
  account.emit('refund.failed', settled);
}
