import type { Account } from './account.js';
import { ApiError, failure, invalid } from './errors.js';
import type { Charge, PaymentIntent, PaymentMethod, Terms } from './records.js';
import type { Decline } from './test-methods.js';

const DEBIT_CURRENCY = { card: undefined, us_bank_account: 'usd', sepa_debit: 'eur' };

interface Attempt {
  terms: Terms;
  method: PaymentMethod;
  paymentIntent: string | null;
  /** What a card answers. A bank debit answers later. */
  decline: Decline | undefined;
}

/** The one place where money starts to move. */
export function createCharge(account: Account, attempt: Attempt): Charge {
  const { terms, method, paymentIntent, decline } = attempt;
  const { type } = method.behaviour;
  if (terms.currency !== (DEBIT_CURRENCY[type] ?? terms.currency)) {
    throw invalid(`A ${type} payment cannot be in ${terms.currency}.`, { param: 'currency' });
  }
  const charge: Charge = {
    object: 'charge',
    id: account.charges.nextId(),
    created: account.clock.nowSeconds,
    terms,
    status: 'pending',
    paymentIntent,
    method,
    decline: null,
    refundedMinor: 0,
    disputed: false,
    receivedAtMs: account.origin?.receivedAtMs ?? Date.now(),
  };
  if (type === 'card') return settleCharge(account, charge, decline);
  return account.emit('charge.pending', account.charges.put(charge));
}

export function settleCharge(account: Account, charge: Charge, decline?: Decline): Charge {
  if (decline) {
    const failed = account.charges.put({ ...charge, status: 'failed', decline });
    return account.emit('charge.failed', failed);
  }
  if (charge.method.behaviour.dispute) scheduleDispute(account, charge);
  return account.emit('charge.succeeded', account.charges.put({ ...charge, status: 'succeeded' }));
}

export function throwIfDeclined(charge: Charge, intent?: PaymentIntent): void {
  const { decline } = charge;
  if (!decline) return;
  const details = { type: 'card_error', code: decline.code, decline, charge, intent } as const;
  throw new ApiError(failure(402, decline.message, details));
}

function scheduleDispute(account: Account, { id, method }: Charge): void {
  const delaySeconds = method.behaviour.type === 'card' ? 0 : account.settings.debitSeconds;
  account.clock.after(delaySeconds * 1000, () => {
    const charge = account.charges.get(id);
    if (!charge.disputed) openDispute(account, charge);
  });
}

export function openDispute(account: Account, charge: Charge): void {
  const { type, dispute: kind } = charge.method.behaviour;
  const cardStatus = kind === 'inquiry' ? 'warning_needs_response' : 'needs_response';
  const dispute = account.disputes.put({
    object: 'dispute',
    id: account.disputes.nextId(),
    created: account.clock.nowSeconds,
    charge: account.charges.put({ ...charge, disputed: true }),
    // A disputed debit cannot be contested.
    status: type === 'card' ? cardStatus : 'lost',
  });
  account.emit('charge.dispute.created', dispute);
  if (kind !== 'inquiry') account.emit('charge.dispute.funds_withdrawn', dispute);
  if (dispute.status === 'lost') account.emit('charge.dispute.closed', dispute);
}
