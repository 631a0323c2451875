import type { Account } from './account.js';
import { KINDS, firstTransactionOf, post, reversalOf } from './balance.js';
import { scheduleDispute } from './disputes.js';
import { ApiError, failure, invalid } from './errors.js';
import { NO_METADATA } from './metadata.js';
import { convert, paymentFee, taxed } from './pricing.js';
import type { Charge, FailedAttempt, PaymentIntent, PaymentMethod, Terms } from './records.js';
import { ACCOUNT_BLOCKED, type Decline } from './test-methods.js';

const DEBIT_CURRENCY = {
  card: undefined,
  us_bank_account: 'usd',
  sepa_debit: 'eur',
  acss_debit: 'cad',
};

const BLOCK_REASONS: Record<string, string> = {
  account_closed: 'bank_account_closed',
  bank_account_closed: 'bank_account_closed',
  bank_account_frozen: 'bank_account_frozen',
  no_account: 'bank_account_invalid_details',
  bank_account_invalid_details: 'bank_account_invalid_details',
  debit_not_authorized: 'debit_not_authorized',
};

export const BLANK_TERMS: Terms = {
  amountMinor: 0,
  currency: '',
  customer: null,
  description: null,
  metadata: NO_METADATA,
  receiptEmail: null,
  descriptor: null,
  descriptorSuffix: null,
};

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
  const id = account.charges.nextId();
  const isRefused = method.blockedFor !== null || (type === 'card' && decline !== undefined);
  const charge: Charge = {
    object: 'charge',
    id,
    created: account.clock.nowSeconds,
    terms,
    status: 'pending',
    paymentIntent,
    method,
    decline: null,
    refundedMinor: 0,
    disputed: false,
    receivedAtMs: account.origin?.receivedAtMs ?? Date.now(),
    transaction: isRefused ? null : postPayment(account, id, attempt),
  };
  if (method.blockedFor !== null) return settleCharge(account, charge, ACCOUNT_BLOCKED);
  if (type === 'card') return settleCharge(account, charge, decline);
  return account.emit('charge.pending', account.charges.put(charge));
}

/** A debit enters the pending balance as soon as it is submitted. Gives the id, unless it is late. */
function postPayment(account: Account, source: string, { terms, method }: Attempt): string | null {
  const { clock, pricing, settings } = account;
  const isCard = method.behaviour.type === 'card';
  const { amountMinor, currency, exchangeRate } = convert(
    pricing,
    terms.amountMinor,
    terms.currency,
  );
  const { feeMinor, taxMinor } = paymentFee(pricing, amountMinor, isCard);
  const kind = isCard ? KINDS.cardPayment : KINDS.debit;
  const availableOn =
    clock.nowSeconds + (isCard ? 0 : settings.debitSeconds) + settings.pendingSeconds;
  const { id } = post(
    account,
    { kind, source, amountMinor, currency, exchangeRate, feeMinor, taxMinor, availableOn },
    settings.lateSeconds,
  );
  if (settings.lateSeconds === 0) return id;
  clock.after(settings.lateSeconds * 1000, () => {
    const before = account.charges.get(source);
    account.emit('charge.updated', account.charges.put({ ...before, transaction: id }), before);
  });
  return null;
}

/** The bank's answer. If it fails, the debit's fee is returned and the fee for a failure taken. */
export function settleDebit(account: Account, id: string, decline?: Decline): Charge {
  if (decline) {
    const debit = firstTransactionOf(account, id);
    const { feeMinor, taxMinor } = taxed(account.pricing, account.pricing.failedDebitFeeMinor);
    post(account, {
      ...reversalOf(debit, KINDS.failedDebit),
      feeMinor: feeMinor - debit.feeMinor,
      taxMinor: taxMinor - debit.taxMinor,
      availableOn: debit.availableOn,
    });
  }
  return settleCharge(account, account.charges.get(id), decline);
}

function settleCharge(account: Account, charge: Charge, decline?: Decline): Charge {
  if (decline) {
    const failed = account.charges.put({ ...charge, status: 'failed', decline });
    blockAfterReturn(account, charge.method, decline);
    return account.emit('charge.failed', failed);
  }
  if (charge.method.behaviour.dispute) scheduleDispute(account, charge);
  return account.emit('charge.succeeded', account.charges.put({ ...charge, status: 'succeeded' }));
}

export function failedAttempt({ decline, method, id }: Charge): FailedAttempt | null {
  return decline && { decline, method, charge: id };
}

export function throwIfDeclined(attempt: FailedAttempt | null, intent?: PaymentIntent): void {
  if (!attempt) return;
  const { code, message } = attempt.decline;
  throw new ApiError(failure(402, message, { type: 'card_error', code, attempt, intent }));
}

export function checkChargesEnabled(account: Account): void {
  if (account.settings.chargesEnabled) return;
  throw invalid('This account cannot make live charges now.', { code: 'testmode_charges_only' });
}

/** Stripe blocks an ACH account after any return but one for lack of funds. */
function blockAfterReturn(account: Account, method: PaymentMethod, decline: Decline): void {
  if (method.behaviour.type !== 'us_bank_account') return;
  if (decline.declineCode === 'insufficient_funds') return;
  const blockedFor = BLOCK_REASONS[decline.declineCode] ?? 'bank_account_unusable';
  for (const same of account.methods.slice(['bankAccount', method.fingerprint])) {
    if (same.blockedFor !== null) continue;
    const blocked = account.methods.put({ ...same, blockedFor });
    account.emit('payment_method.automatically_updated', blocked, same);
  }
}
